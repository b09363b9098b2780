"""The inputs of the questions in workflow/questions_by_topic.yaml."""
