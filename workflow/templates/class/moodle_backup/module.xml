<?xml version="1.0" encoding="UTF-8"?>
{# The quiz is hidden, so that nobody starts it before the instructor has set its dates. #}
<module id="1" version="2024100700">
  <modulename>quiz</modulename>
  <sectionid>1</sectionid>
  <sectionnumber>0</sectionnumber>
  <idnumber></idnumber>
  <added>0</added>
  <visible>0</visible>
  <visibleold>0</visibleold>
  <groupmode>0</groupmode>
  <groupingid>0</groupingid>
  <completion>0</completion>
  <completionexpected>0</completionexpected>
  <availability>$@NULL@$</availability>
</module>
