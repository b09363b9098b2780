<?xml version="1.0" encoding="UTF-8"?>
{# A review option is a bit mask of the times at which students see it. #}
{% set during, immediately, while_open, after_close = 0x10000, 0x1000, 0x100, 0x10 %}
<activity id="1" moduleid="1" modulename="quiz" contextid="3">
<quiz id="1">
  <name>{{ title }}</name>
  <intro></intro>
  <introformat>1</introformat>
  <timeopen>0</timeopen>
  <timeclose>0</timeclose>
  <overduehandling>autosubmit</overduehandling>
  <preferredbehaviour>deferredfeedback</preferredbehaviour>
  <attempts_number>1</attempts_number>
  <grademethod>1</grademethod>
  <decimalpoints>2</decimalpoints>
  <questiondecimalpoints>-1</questiondecimalpoints>
  <reviewattempt>{{ during + after_close }}</reviewattempt>
  <reviewmaxmarks>{{ during + immediately + while_open + after_close }}</reviewmaxmarks>
  <reviewmarks>{{ immediately + while_open + after_close }}</reviewmarks>
  {% for name in ["correctness", "specificfeedback", "generalfeedback", "rightanswer", "overallfeedback"] %}
  <review{{ name }}>{{ after_close }}</review{{ name }}>
  {% endfor %}
  <questionsperpage>0</questionsperpage>
  <navmethod>free</navmethod>
  <shuffleanswers>0</shuffleanswers>
  <sumgrades>{{ total_points }}</sumgrades>
  <grade>{{ total_points }}</grade>
  <timecreated>0</timecreated>
  <timemodified>0</timemodified>
  <password></password>
  <subnet></subnet>
  <browsersecurity>-</browsersecurity>
  <question_instances>
    {% if variants %}
    <question_instance id="1">
      <quizid>1</quizid><slot>1</slot><page>1</page>
      <maxmark>{{ cloze_points }}</maxmark>
      <question_set_reference id="1">
        <usingcontextid>3</usingcontextid><component>mod_quiz</component><questionarea>slot</questionarea>
        <questionscontextid>3</questionscontextid>
        <filtercondition>{"filter":{"category":{"jointype":1,"values":[2],"filteroptions":{"includesubcategories":false}}}}</filtercondition>
      </question_set_reference>
    </question_instance>
    {% endif %}
    {% for essay in essays %}
    {% set slot = loop.index + 1 if variants else loop.index %}
    <question_instance id="{{ slot }}">
      <quizid>1</quizid><slot>{{ slot }}</slot><page>1</page>
      <maxmark>{{ essay.points }}</maxmark>
      <question_reference id="{{ slot }}">
        <usingcontextid>3</usingcontextid><component>mod_quiz</component><questionarea>slot</questionarea>
        <questionbankentryid>{{ essay.record_id }}</questionbankentryid>
        <version>$@NULL@$</version>
      </question_reference>
    </question_instance>
    {% endfor %}
  </question_instances>
  <sections>
    <section id="1"><firstslot>1</firstslot><heading></heading><shufflequestions>0</shufflequestions></section>
  </sections>
</quiz>
</activity>
