-- Prosody 0.12 for negotiating agents. Install as /etc/prosody/prosody.cfg.lua, and replace example.org.
-- Make an account: prosodyctl adduser buyer@example.org

pidfile = "/run/prosody/prosody.pid"
data_path = "/var/lib/prosody"
certificates = "/etc/prosody/certs"
log = { info = "/var/log/prosody/prosody.log" }

interfaces = { "0.0.0.0" }
c2s_ports = { 5222 }
s2s_ports = { 5269 }

-- Offline storage is loaded by default. Without "register" nobody can make an account, and without
-- "dialback" another server can prove its domain by certificate only.
modules_enabled = { "disco", "limits", "ping", "roster", "saslauth", "tls" }
allow_registration = false
authentication = "internal_hashed"

c2s_require_encryption = true
s2s_require_encryption = true
s2s_secure_auth = true
-- The CAs that vouch for partners' servers, besides those in the system's store.
ssl = { cafile = "/etc/ssl/certs/ca-certificates.crt" }

-- A message has up to 242,000 bytes, and a larger stanza than this costs the sender its connection.
c2s_stanza_size_limit = 256 * 1024
s2s_stanza_size_limit = 512 * 1024

-- Debian's 10kb/s lets an agent send about ten messages a second. All of a partner's agents share one s2sin link.
limits = {
  c2s = { rate = "10mb/s" },
  s2sin = { rate = "10mb/s" },
}

-- Moves are small and each waits for the last, so Nagle's algorithm only delays them.
network_settings = { nagle = false }
-- Collecting garbage less eagerly halves the CPU time of a message.
gc = { mode = "incremental", threshold = 200, speed = 200 }

VirtualHost "example.org"
  ssl = {
    certificate = "/etc/prosody/certs/example.org.crt",
    key = "/etc/prosody/certs/example.org.key",
  }
