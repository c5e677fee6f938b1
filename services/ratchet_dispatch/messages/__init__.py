"""The text of comments, statuses and Slack posts. Start at comments.py."""
