<?xml version="1.0" encoding="UTF-8"?>
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ quiz_id }}" title="{{ title }}">
<section ident="root_section">
<section ident="{{ quiz_id }}_variants" title="{{ title }}">
  <selection_ordering>
    <selection>
      <selection_number>1</selection_number>
      <selection_extension><points_per_item>{{ variants[0].points }}</points_per_item></selection_extension>
    </selection>
  </selection_ordering>
  {% for variant in variants %}
  <item ident="{{ quiz_id }}_variant_{{ loop.index }}" title="Variant {{ loop.index }}">
    <itemmetadata>
      <qtimetadata>
        <qtimetadatafield><fieldlabel>question_type</fieldlabel><fieldentry>fill_in_multiple_blanks_question</fieldentry></qtimetadatafield>
        <qtimetadatafield><fieldlabel>points_possible</fieldlabel><fieldentry>{{ variant.points }}</fieldentry></qtimetadatafield>
      </qtimetadata>
    </itemmetadata>
    <presentation>
      <material><mattext texttype="text/html">{{ variant.text }}</mattext></material>
      {% for blank, accepted_strings in variant.blanks.items() %}
      <response_lid ident="response_{{ blank }}">
        <material><mattext>{{ blank }}</mattext></material>
        <render_choice>
          {% for text in accepted_strings %}
          <response_label ident="{{ blank }}_{{ loop.index }}"><material><mattext texttype="text/plain">{{ text }}</mattext></material></response_label>
          {% endfor %}
        </render_choice>
      </response_lid>
      {% endfor %}
    </presentation>
    <resprocessing>
      <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
      <respcondition continue="Yes">
        <conditionvar><other/></conditionvar>
        <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
      </respcondition>
      {# Canvas accepts every label of a blank; like its own exports, this names the first. #}
      {% for blank in variant.blanks %}
      <respcondition>
        <conditionvar><varequal respident="response_{{ blank }}">{{ blank }}_1</varequal></conditionvar>
        <setvar action="Add" varname="SCORE">{{ "%.2f" | format(100 / loop.length) }}</setvar>
      </respcondition>
      {% endfor %}
    </resprocessing>
    <itemfeedback ident="general_fb">
      <flow_mat><material><mattext texttype="text/html">{{ variant.feedback }}</mattext></material></flow_mat>
    </itemfeedback>
  </item>
  {% endfor %}
</section>
{% include "class/canvas_essays.xml" %}
</section>
</assessment>
</questestinterop>
