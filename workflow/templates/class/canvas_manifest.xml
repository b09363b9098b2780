<?xml version="1.0" encoding="UTF-8"?>
<manifest identifier="{{ package_id }}_manifest" xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">
  <metadata>
    <schema>IMS Content</schema>
    <schemaversion>1.1.3</schemaversion>
  </metadata>
  <organizations/>
  <resources>
    {% for quiz_id in quiz_ids %}
    <resource identifier="{{ quiz_id }}" type="imsqti_xmlv1p2">
      <file href="{{ quiz_id }}/{{ quiz_id }}.xml"/>
      <dependency identifierref="{{ quiz_id }}_settings"/>
    </resource>
    <resource identifier="{{ quiz_id }}_settings" type="associatedcontent/imscc_xmlv1p1/learning-application-resource" href="{{ quiz_id }}/assessment_meta.xml">
      <file href="{{ quiz_id }}/assessment_meta.xml"/>
    </resource>
    {% endfor %}
    {% for file in files %}
    <resource identifier="{{ package_id }}_file_{{ loop.index }}" type="webcontent" href="{{ file }}">
      <file href="{{ file }}"/>
    </resource>
    {% endfor %}
  </resources>
</manifest>
