<?xml version="1.0" encoding="UTF-8"?>
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ quiz_id }}" title="{{ title }}">
<section ident="root_section">
{% for question in items %}
{% if question.is_essay %}
{% set essays = [question] %}
{% include "class/canvas_essays.xml" %}
{% else %}
<section ident="{{ quiz_id }}_{{ question.id }}" title="{{ question.title }}">
  <selection_ordering>
    <selection>
      <selection_number>1</selection_number>
      <selection_extension><points_per_item>{{ question.points }}</points_per_item></selection_extension>
    </selection>
  </selection_ordering>
  <item ident="{{ quiz_id }}_{{ question.id }}_1" title="{{ question.title }} 1">
    <itemmetadata>
      <qtimetadata>
        <qtimetadatafield><fieldlabel>question_type</fieldlabel><fieldentry>{{ "multiple_choice_question" if question.options else "numerical_question" }}</fieldentry></qtimetadatafield>
        <qtimetadatafield><fieldlabel>points_possible</fieldlabel><fieldentry>{{ question.points }}</fieldentry></qtimetadatafield>
      </qtimetadata>
    </itemmetadata>
    <presentation>
      <material><mattext texttype="text/html">{{ question.prompt }}</mattext></material>
      {% if question.options %}
      <response_lid ident="response1" rcardinality="Single">
        <render_choice>
          {% for option in question.options %}
          <response_label ident="{{ loop.index }}"><material><mattext texttype="text/html">{{ option }}</mattext></material></response_label>
          {% endfor %}
        </render_choice>
      </response_lid>
      {% else %}
      <response_str ident="response1" rcardinality="Single">
        <render_fib fibtype="Decimal"><response_label ident="answer1"/></render_fib>
      </response_str>
      {% endif %}
    </presentation>
    <resprocessing>
      <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
      <respcondition continue="Yes">
        <conditionvar><other/></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
      </respcondition>
      {% for accepted in question.accepted_ranges %}
      <respcondition continue="No">
        <conditionvar>
          {% if question.options %}
          <varequal respident="response1">{{ accepted.exact | int }}</varequal>
          {% else %}
          <or>
            <varequal respident="response1">{{ accepted.exact }}</varequal>
            <and><vargte respident="response1">{{ accepted.minimum }}</vargte><varlte respident="response1">{{ accepted.maximum }}</varlte></and>
          </or>
          {% endif %}
        </conditionvar>
        <setvar action="Set" varname="SCORE">100</setvar>
      </respcondition>
      {% endfor %}
    </resprocessing>
    <itemfeedback ident="general_fb">
      <flow_mat><material><mattext texttype="text/html">{{ question.working }}</mattext></material></flow_mat>
    </itemfeedback>
  </item>
</section>
{% endif %}
{% endfor %}
</section>
</assessment>
</questestinterop>
