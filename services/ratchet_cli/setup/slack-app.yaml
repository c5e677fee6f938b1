_metadata:
  major_version: 1
display_information:
  name: Ratchet
  description: Posts proven patches, and pushes the ones that you approve.
features:
  bot_user:
    display_name: Ratchet
oauth_config:
  scopes:
    bot:
      - chat:write
settings:
  interactivity:
    is_enabled: true
    request_url: https://n8n.example.com/webhook/ratchet-slack
  socket_mode_enabled: false
  token_rotation_enabled: false
