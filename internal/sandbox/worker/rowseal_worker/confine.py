"""A child confines itself here, before it receives anything. The host wrote the policy."""

import ctypes
import os
import resource
import shutil
import signal
import socket
import struct
import tempfile
from typing import TypedDict


class Rule(TypedDict):
    path: str
    access: int


class Policy(TypedDict):
    # Without namespaces, each child makes its two folders in this one, which the host watches.
    shared: str
    scratch_access: int
    inputs_access: int
    scratch: str
    inputs: str
    font_cache: str
    scratch_options: str
    uid: int
    ruleset: list[int]
    rules: list[Rule]
    seccomp: str


CLONE_NEWNS = 0x20000
MS_RDONLY, MS_REMOUNT, MS_BIND = 1, 32, 4096
MS_INERT = 2 | 4 | 8  # nosuid, nodev, noexec
AT_FDCWD, OPEN_TREE_CLONE = -100, 1
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 1, 22, 38, 2
READ_FILE = 4
CAPABILITY_VERSION_3 = 0x20080522
# These numbers are the same on every architecture.
OPEN_TREE, LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 428, 444, 445, 446

libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(libc, name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}{arguments[:1]}: {os.strerror(ctypes.get_errno())}")
    return result


def enter(policy: Policy, channel: int) -> None:
    if policy["rules"]:  # a container has its folders already, and no file of the host's to keep from the child
        folders = make_folders(policy) if policy["shared"] else mount_folders(policy)
        with socket.socket(fileno=os.dup(channel)) as host:
            socket.send_fds(host, [b"\0"], folders)
        for fd in folders:
            os.close(fd)
    drop_privileges(policy["uid"])
    call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    furnish(policy)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if policy["rules"]:
        restrict_files(policy)
    program = ctypes.create_string_buffer(bytes.fromhex(policy["seccomp"]))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(program))
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0)


def make_folders(policy: Policy) -> list[int]:
    own = tempfile.mkdtemp(dir=policy["shared"])
    policy["scratch"], policy["inputs"] = own + "/scratch", own + "/inputs"
    for folder in (policy["scratch"], policy["inputs"]):
        os.mkdir(folder, 0o700)
    return [os.open(policy["scratch"], os.O_RDONLY), os.open(policy["inputs"], os.O_RDONLY)]


def mount_folders(policy: Policy) -> list[int]:
    """Makes both folders in memory, and gives the host the only way to write the inputs."""
    scratch, inputs = policy["scratch"].encode(), policy["inputs"].encode()
    call("unshare", CLONE_NEWNS)
    call("mount", b"tmpfs", scratch, b"tmpfs", MS_INERT, policy["scratch_options"].encode())
    call("mount", b"tmpfs", inputs, b"tmpfs", MS_INERT, b"mode=755")
    folders = [os.open(scratch, os.O_RDONLY), call("syscall", OPEN_TREE, AT_FDCWD, inputs, OPEN_TREE_CLONE)]
    call("mount", None, inputs, None, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_INERT, None)
    return folders


def drop_privileges(uid: int) -> None:
    if uid:
        os.setgroups([])
        os.setresgid(uid, uid, uid)
        os.setresuid(uid, uid, uid)
    call("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24))


def furnish(policy: Policy) -> None:
    """Fills a new scratch folder. Without its cache, matplotlib would start fc-list."""
    home = policy["scratch"]
    os.chdir(home)
    os.environ.update(HOME=home, TMPDIR=home + "/.tmp", MPLCONFIGDIR=home + "/.matplotlib")
    tempfile.tempdir = None
    os.mkdir(os.environ["TMPDIR"])
    shutil.copytree(policy["font_cache"], os.environ["MPLCONFIGDIR"], copy_function=shutil.copyfile)


def restrict_files(policy: Policy) -> None:
    handled = struct.pack("3Q", *policy["ruleset"])
    ruleset = call("syscall", LANDLOCK_CREATE_RULESET, handled, len(handled), 0)
    own = [Rule(path=policy["scratch"], access=policy["scratch_access"])]
    own.append(Rule(path=policy["inputs"], access=policy["inputs_access"]))
    if policy["shared"]:  # threadpoolctl looks there for the libraries that are loaded
        # A rule holds for an inode, and /proc makes a new one once the kernel has dropped the old from its cache.
        os.open("/proc/self/maps", os.O_PATH)  # so it is kept open
        own.append(Rule(path="/proc/self/maps", access=READ_FILE))
    for rule in policy["rules"] + own:
        fd = os.open(rule["path"], os.O_PATH)
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rule["access"], fd), 0)
        os.close(fd)
    call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def limit(limits: dict[str, int]) -> None:
    for name, most in limits.items():
        kind = getattr(resource, "RLIMIT_" + name)
        _, ceiling = resource.getrlimit(kind)
        if ceiling != resource.RLIM_INFINITY:
            most = min(most, ceiling)
        resource.setrlimit(kind, (most, most))
