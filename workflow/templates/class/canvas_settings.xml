<?xml version="1.0" encoding="UTF-8"?>
{# Feedback holds the answers and is shown with a student's responses, so those are hidden too. #}
<quiz identifier="{{ quiz_id }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
  <quiz_type>assignment</quiz_type>
  <allowed_attempts>1</allowed_attempts>
  <hide_results>always</hide_results>
  <show_correct_answers>false</show_correct_answers>
  <shuffle_answers>false</shuffle_answers>
</quiz>
