"""A private CA for test servers."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, name="Test CA"):
        self._name, self._key = name, ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self._pem = self._sign(name, self._key, x509.BasicConstraints(True, None), signs_certificates)

    def issue(self, address, folder):
        """Writes ca.crt, and ADDRESS.crt and .key for a domain that is an IP address."""
        key = ec.generate_private_key(ec.SECP256R1())
        # Python matches an address against IP names only, and Prosody against DNS names only.
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address)), x509.DNSName(address)])
        (folder / "ca.crt").write_bytes(self._pem)
        (folder / f"{address}.crt").write_bytes(self._sign(address, key, names))
        (folder / f"{address}.key").write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )

    def _sign(self, subject, key, *extensions):
        now = datetime.now(UTC)
        names = [x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]) for name in (self._name, subject)]
        builder = (
            x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=7))
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)
