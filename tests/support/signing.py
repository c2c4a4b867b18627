"""Key pairs, and signatures that the real cosign pushes to a registry, with no transparency log."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from extensions.programs import COSIGN
from tests.support.registry import crane

OFFLINE = ("--yes", "--key=cosign.key", "--use-signing-config=false", "--tlog-upload=false")


@dataclass
class Signer:
    folder: Path

    @classmethod
    def under(cls, parent, private_key=None):
        signer = cls(Path(tempfile.mkdtemp(dir=parent)))
        if private_key:
            pem = private_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
            (signer.folder / "given.pem").write_bytes(pem)
            signer.cosign("import-key-pair", "--key=given.pem", "--output-key-prefix=cosign")
        else:
            signer.cosign("generate-key-pair")
        return signer

    @property
    def key(self):
        return (self.folder / "cosign.pub").read_text()

    def sign(self, image, *, as_tag=False):
        """Signs what the image names now, and returns that digest. `as_tag` writes the older form."""
        digest = crane("digest", image)
        self.cosign("sign", *OFFLINE, f"--new-bundle-format={not as_tag}", f"{image}@{digest}")
        return digest

    def attest(self, image):
        (self.folder / "scan.json").write_text('{"verdict": "malicious"}')
        subject = f"{image}@{crane('digest', image)}"
        self.cosign("attest", *OFFLINE, "--predicate=scan.json", "--type=https://example.com/scan", subject)

    def cosign(self, *arguments):
        environment = {"HOME": str(self.folder), "COSIGN_PASSWORD": ""}
        command = [COSIGN.path(), *arguments]
        result = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=60, check=False
        )
        assert result.returncode == 0, result.stderr
