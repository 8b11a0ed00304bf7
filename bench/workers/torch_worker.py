"""PyTorch as a peer."""

import torch

import ensemble
import spectral
import torch_network
import torch_norms
import torch_optimizers
import torch_sweep
import torch_train
from worker import Form, serve

torch.set_num_threads(1)
torch.set_grad_enabled(False)
torch.manual_seed(1)


def normal(precision, count):
    return {"normal_": Form(torch.empty(int(count), dtype=getattr(torch, precision)).normal_)}


def largest_singular_values(count, rows, columns, _accuracy):
    matrices = [spectral.wide(torch.from_numpy(a)) for a in spectral.load(count, rows, columns)]
    return {
        "eigvalsh": spectral.form(lambda a: torch.linalg.eigvalsh(a @ a.T)[-1].sqrt(), matrices),
        "svdvals": spectral.form(lambda a: torch.linalg.svdvals(a)[0], matrices),
    }


def sgd(*request):
    """Eager and in place, which beats torch.compile on these networks."""
    case = ensemble.Case(*request)
    x, y = torch.tensor(case.x), torch.tensor(case.y)
    noise = torch.empty(case.start.shape)

    def run(rates, sigmas):
        weights = torch.tensor(case.start)
        layers = case.layers(weights)
        for rate, sigma in zip(rates.tolist(), sigmas.tolist()):
            for w, gradient in zip(layers, gradients(layers)):
                w.add_(gradient, alpha=-rate / case.examples)
            weights.add_(noise.normal_(), alpha=sigma).clamp_(-case.box, case.box)
        return layers

    def gradients(layers):
        activations = [x]
        for w in layers[:-1]:
            activations.append((w @ activations[-1]).relu_())
        dz = (layers[-1] @ activations[-1]).sub_(y)
        if case.bounded:
            dz.mul_(dz.square().mul_(-0.5).exp_())
        found = [dz @ activations[-1].mT]
        for w, a, below in zip(layers[:0:-1], activations[:0:-1], activations[-2::-1]):
            dz = torch.ops.aten.threshold_backward(w.mT * dz if w.shape[1] == 1 else w.mT @ dz, a, 0)
            found.insert(0, dz @ below.mT)
        return found

    return {"eager": case.form(run)}


def encoder():
    import bert  # transformers takes seconds to import, and no other case needs it

    return bert.encoder()


def decoder(*request):
    import llama  # likewise

    return llama.decoder(*request)


serve(
    f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()}",
    normal=normal,
    spectral=largest_singular_values,
    spectral_batch=torch_norms.spectral_batch,
    sweep=torch_sweep.sweep,
    sgd=sgd,
    optimizer=torch_optimizers.descend,
    train=torch_train.train,
    adam_steps=torch_network.adam_steps,
    attention=torch_network.attention,
    encoder=encoder,
    decoder=decoder,
)
