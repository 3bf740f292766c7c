"""Kernels that start at once: each is a fork of one process that has imported the libraries.

That process never runs a chapter, so every chapter starts from the same clean state. nbval uses
ordinary kernels, and thereby checks that forking changes no result.
"""

import multiprocessing
import os
import sys
import tempfile
import threading
from multiprocessing.context import ForkServerProcess

from ipykernel.kernelapp import launch_new_instance
from jupyter_client import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner


class ForkedKernel(ForkServerProcess):
    """The kernel that `command` would start, with what the provisioner needs of a `Popen`."""

    stdin = stdout = stderr = None

    def __init__(self, command: list[str], env: dict[str, str]):
        super().__init__()
        self.command, self.env = command, env

    def run(self) -> None:
        def end_with_the_build() -> None:
            multiprocessing.parent_process().join()
            os._exit(1)

        threading.Thread(target=end_with_the_build, daemon=True).start()
        os.environ.update(self.env)
        sys.argv = self.command[self.command.index("ipykernel_launcher") :]
        launch_new_instance(parent_handle=os.getppid())

    def poll(self) -> int | None:
        return self.exitcode

    def wait(self) -> int | None:
        self.join()
        return self.exitcode

    def send_signal(self, number: int) -> None:
        if self.is_alive():
            os.kill(self.pid, number)


class ForkingProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **options):
        multiprocessing.set_forkserver_preload(["book.hook.preload"])
        self.process = ForkedKernel(cmd, options["env"])
        self.process.start()
        return self.connection_info


class ForkingManager(AsyncKernelManager):
    async def cleanup_resources(self, restart: bool = False) -> None:
        await super().cleanup_resources(restart)
        self.folder.cleanup()

    async def start_kernel(self, **options) -> None:
        # Sockets in a private folder: two kernels that start together cannot pick the same port.
        self.folder = tempfile.TemporaryDirectory()
        self.transport = "ipc"
        self.ip = f"{self.folder.name}/socket"
        self.provisioner = ForkingProvisioner(kernel_spec=self.kernel_spec, parent=self)
        self.cache_ports = False
        await super().start_kernel(**options)
