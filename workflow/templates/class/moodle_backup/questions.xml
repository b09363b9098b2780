<?xml version="1.0" encoding="UTF-8"?>
{# Category 1 is the top of the quiz's own question bank, 2 has the variants and 3 the essays. #}
{% macro render_category(category_id, name, parent_id) %}
<question_category id="{{ category_id }}">
<name>{{ name }}</name><contextid>3</contextid><contextlevel>70</contextlevel><contextinstanceid>1</contextinstanceid>
<info></info><infoformat>0</infoformat><stamp>olslab+{{ category }}+{{ category_id }}</stamp>
<parent>{{ parent_id }}</parent><sortorder>{{ category_id }}</sortorder><idnumber>$@NULL@$</idnumber>
<question_bank_entries>
{{ caller() }}
</question_bank_entries>
</question_category>
{% endmacro %}
{% macro render_question(record_id, category_id, parent_id, type, name, text, feedback, mark) %}
<question_bank_entry id="{{ record_id }}">
<questioncategoryid>{{ category_id }}</questioncategoryid><idnumber>$@NULL@$</idnumber><ownerid>$@NULL@$</ownerid>
<question_version><question_versions id="{{ record_id }}"><version>1</version><status>ready</status><questions>
<question id="{{ record_id }}">
  <parent>{{ parent_id }}</parent><name>{{ name }}</name>
  <questiontext>{{ text }}</questiontext><questiontextformat>1</questiontextformat>
  <generalfeedback>{{ feedback }}</generalfeedback><generalfeedbackformat>1</generalfeedbackformat>
  <defaultmark>{{ mark }}</defaultmark><penalty>0</penalty><qtype>{{ type }}</qtype><length>1</length>
  <stamp>olslab+{{ category }}+{{ record_id }}</stamp><timecreated>0</timecreated><timemodified>0</timemodified>
  <createdby>$@NULL@$</createdby><modifiedby>$@NULL@$</modifiedby>
  <plugin_qtype_{{ type }}_question>
{{ caller() }}
  </plugin_qtype_{{ type }}_question>
</question>
</questions></question_versions></question_version>
</question_bank_entry>
{% endmacro %}
{% macro render_essay(record_id, category_id, name, text, feedback, mark) %}
{% call render_question(record_id, category_id, 0, "essay", name, text, feedback, mark) %}
    <essay id="{{ record_id }}">
      <responseformat>editor</responseformat><responserequired>1</responserequired><responsefieldlines>10</responsefieldlines>
      <attachments>0</attachments><attachmentsrequired>0</attachmentsrequired>
      <graderinfo></graderinfo><graderinfoformat>1</graderinfoformat>
      <responsetemplate></responsetemplate><responsetemplateformat>1</responsetemplateformat>
    </essay>
{% endcall %}
{% endmacro %}
<question_categories>
{% call render_category(1, "top", 0) %}{% endcall %}
{% call render_category(2, category, 1) %}
{% for variant in variants %}
{% set name = "Variant %03d" | format(loop.index) %}
{% if variant.fields %}
{% call render_question(variant.record_id, 2, 0, "multianswer", name, variant.text, variant.feedback, variant.fields | sum("weight")) %}
    <multianswer id="{{ variant.record_id }}"><question>{{ variant.record_id }}</question><sequence>{{ variant.fields | join(",", "record_id") }}</sequence></multianswer>
{% endcall %}
{% else %}
{{ render_essay(variant.record_id, 2, name, variant.text, variant.feedback, variant.points) }}
{% endif %}
{% for field in variant.fields %}
{% call render_question(field.record_id, 2, variant.record_id, field.type, name, field.text, "", field.weight) %}
    <answers>
      {% for answer in field.answers %}
      <answer id="{{ answer.record_id }}"><answertext>{{ answer.text }}</answertext><answerformat>0</answerformat><fraction>{{ answer.is_correct | int }}</fraction><feedback>{{ answer.feedback }}</feedback><feedbackformat>1</feedbackformat></answer>
      {% endfor %}
    </answers>
    {% if field.type == "numerical" %}
    <numerical_options><numerical_option id="{{ field.record_id }}"><showunits>3</showunits><unitsleft>0</unitsleft><unitgradingtype>0</unitgradingtype><unitpenalty>1</unitpenalty></numerical_option></numerical_options>
    <numerical_records>
      {% for answer in field.answers %}
      <numerical_record id="{{ answer.record_id }}"><answer>{{ answer.record_id }}</answer><tolerance>{{ field.tolerance }}</tolerance></numerical_record>
      {% endfor %}
    </numerical_records>
    {% else %}
    <multichoice id="{{ field.record_id }}">
      <layout>0</layout><single>1</single><shuffleanswers>0</shuffleanswers>
      {% for outcome in ["correct", "partiallycorrect", "incorrect"] %}
      <{{ outcome }}feedback></{{ outcome }}feedback><{{ outcome }}feedbackformat>1</{{ outcome }}feedbackformat>
      {% endfor %}
      <answernumbering>none</answernumbering><shownumcorrect>0</shownumcorrect><showstandardinstruction>0</showstandardinstruction>
    </multichoice>
    {% endif %}
{% endcall %}
{% endfor %}
{% endfor %}
{% endcall %}
{% call render_category(3, category ~ " essays", 1) %}
{% for essay in essays %}
{{ render_essay(essay.record_id, 3, essay.title, essay.prompt, essay.working, essay.points) }}
{% endfor %}
{% endcall %}
</question_categories>
