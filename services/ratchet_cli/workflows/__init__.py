"""Renders and checks n8n's workflows, and runs the learning one here. Start at render.py."""
