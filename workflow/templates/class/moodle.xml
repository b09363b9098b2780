<?xml version="1.0" encoding="UTF-8"?>
<quiz>
<question type="category">
  <category><text>$course$/olslab/{{ category }}</text></category>
</question>
{% for variant in variants %}
{# A cloze question needs a field, so a variant that has only essays is one essay. #}
<question type="{{ "essay" if variant.is_essay else "cloze" }}">
  <name><text>{{ class_name }} {{ "%03d" | format(loop.index) }}</text></name>
  <questiontext format="html">
    <text>{{ variant.text }}</text>
    {% for file_name, content in variant.files.items() %}
    <file name="{{ file_name }}" path="/" encoding="base64">{{ content }}</file>
    {% endfor %}
  </questiontext>
  <generalfeedback format="html"><text>{{ variant.feedback }}</text></generalfeedback>
  {% if variant.is_essay %}
  <defaultgrade>{{ variant.points }}</defaultgrade>
  <responseformat>editor</responseformat>
  {% endif %}
  <penalty>0.3333333</penalty>
  <hidden>0</hidden>
</question>
{% endfor %}
{% if essays %}
{# A cloze question cannot hold an essay, and a random draw must not pick one. #}
<question type="category">
  <category><text>$course$/olslab/{{ category }} essays</text></category>
</question>
{% endif %}
{% for essay in essays %}
<question type="essay">
  <name><text>{{ class_name }}: {{ essay.title }}</text></name>
  <questiontext format="html"><text>{{ essay.prompt }}</text></questiontext>
  <generalfeedback format="html"><text>{{ essay.working }}</text></generalfeedback>
  <defaultgrade>{{ essay.points }}</defaultgrade>
  <responseformat>editor</responseformat>
  <responserequired>1</responserequired>
  <responsefieldlines>10</responsefieldlines>
  <attachments>0</attachments>
</question>
{% endfor %}
</quiz>
