"""How SmolLM3 is served in Ollama, with its thinking off."""

# Ollama knows SmolLM3's weights, but has no template of its own for its tool calls.
SMOLLM3_TEMPLATE = """<|im_start|>system
{{ .System }}{{ if .Tools }}

You may call the functions whose signatures are within <tools></tools> XML tags:
<tools>{{ range .Tools }}
{{ json .Function }}{{ end }}
</tools>
For each call, return a JSON object within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
<think>

</think>
{{ .Content }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}<|im_end|>
{{ else if ne .Role "system" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
<think>

</think>
"""
