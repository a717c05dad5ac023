"""Loads images of any architecture. Older engines' `docker import` gives every image their own."""

import hashlib
import io
import json
import tarfile


def tar_of(files, mode=0o644):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.mode, member.size = mode, len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def load_image(api, name, layer, architecture, *variables):
    """Make an image from the tar archive `layer`, with these environment variables."""
    config = {
        "architecture": architecture,
        "os": "linux",
        "config": {"Env": variables},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    files = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    assert not any("error" in line for line in api.load_image(tar_of(files | {"layer.tar": layer})))
