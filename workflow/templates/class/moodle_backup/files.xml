<?xml version="1.0" encoding="UTF-8"?>
<files>
{% for file in files %}
<file id="{{ loop.index }}">
  <contenthash>{{ file.sha1 }}</contenthash>
  <contextid>3</contextid>
  <component>question</component>
  <filearea>questiontext</filearea>
  <itemid>{{ file.question_record_id }}</itemid>
  <filepath>/</filepath>
  <filename>{{ file.name }}</filename>
  <filesize>{{ file.size }}</filesize>
  <mimetype>{{ file.media_type }}</mimetype>
  {% for name in ["status", "timecreated", "timemodified", "sortorder"] %}
  <{{ name }}>0</{{ name }}>
  {% endfor %}
  {% for name in ["userid", "source", "author", "license", "repositorytype", "repositoryid", "reference"] %}
  <{{ name }}>$@NULL@$</{{ name }}>
  {% endfor %}
</file>
{% endfor %}
</files>
