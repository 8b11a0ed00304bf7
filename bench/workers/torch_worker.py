"""PyTorch as a peer."""

import torch

from worker import Form, serve

torch.set_num_threads(1)
torch.manual_seed(1)


def normal(precision, count):
    return {"normal_": Form(torch.empty(int(count), dtype=getattr(torch, precision)).normal_)}


serve(f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()}", normal=normal)
