# ejabberd 23.01 for negotiating agents, alone or as each node of a cluster.
# Install as /etc/ejabberd/ejabberd.yml, and replace example.org.
# Make an account: ejabberdctl register buyer example.org PASSWORD
# Join a cluster:  ejabberdctl join_cluster ejabberd@first.example.org

hosts: ["example.org"]
loglevel: info

certfiles:
  - "/etc/ejabberd/example.org.crt"
  - "/etc/ejabberd/example.org.key"
# The CAs that vouch for partners' servers.
ca_file: "/etc/ssl/certs/ca-certificates.crt"
acme: {auto: false}

define_macro:
  TLS_OPTIONS: [no_sslv3, no_tlsv1, no_tlsv1_1, cipher_server_preference, no_compression]

# A message has up to 242,000 bytes, and a larger stanza than max_stanza_size costs the sender its connection.
# When a node fails, all of its agents arrive at another together, hence the backlog.
listen:
  - module: ejabberd_c2s
    ip: "0.0.0.0"
    port: 5222
    starttls_required: true
    protocol_options: TLS_OPTIONS
    max_stanza_size: 262144
    shaper: agents
    backlog: 1024
  - module: ejabberd_s2s_in
    ip: "0.0.0.0"
    port: 5269
    max_stanza_size: 524288
    shaper: partners

s2s_use_starttls: required
s2s_protocol_options: TLS_OPTIONS
# After a failure, ejabberd bounces all messages to that domain for up to this many seconds. Its default is 300.
s2s_max_retry_delay: 10

auth_password_format: scram
# Python cannot bind SCRAM to a TLS 1.3 channel, so with -plus on offer every login would begin with a failure.
disable_sasl_mechanisms: [digest-md5, x-oauth2, scram-sha-1-plus]

# In bytes a second. Debian's 3000 lets an agent send a few messages a second.
shaper:
  busy: 10000000
shaper_rules:
  agents: busy
  partners: busy
  max_user_offline_messages: 10000

# Without mod_register nobody can make an account, and without mod_s2s_dialback another server can prove its
# domain by certificate only. mod_stream_mgmt is left out because agents resend for themselves.
modules:
  mod_disco: {}
  mod_offline: {access_max_user_messages: max_user_offline_messages}
  mod_ping: {}
  mod_roster: {}
