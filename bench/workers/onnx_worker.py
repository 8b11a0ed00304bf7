"""ONNX Runtime as a peer."""

import functools
import io

import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

import bert
from worker import Form, serve

torch.set_grad_enabled(False)


class LastState(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = bert.model("eager")

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids=ids).last_hidden_state


def session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def exported(ids: torch.Tensor) -> onnxruntime.InferenceSession:
    """What PyTorch exports for this many tokens, with whatever ONNX Runtime makes of it."""
    model = io.BytesIO()
    torch.onnx.export(LastState().eval(), (ids,), model, input_names=["ids"], opset_version=20, dynamo=False)  # type: ignore[arg-type]
    return session(model.getvalue())


@functools.cache
def fused() -> onnxruntime.InferenceSession:
    """The graph in ONNX Runtime's own operators for transformers, which its optimizer may not find."""
    model = bert.model("eager")
    eps, nodes, weights = model.config.layer_norm_eps, [], []

    def node(operator: str, *inputs: str | torch.Tensor, domain: str = "com.microsoft", **attributes: float) -> str:
        names = []
        for value in inputs:
            if isinstance(value, torch.Tensor):
                weights.append(numpy_helper.from_array(value.detach().contiguous().numpy(), f"weight{len(weights)}"))
            names.append(value if isinstance(value, str) else weights[-1].name)
        nodes.append(helper.make_node(operator, names, [f"value{len(nodes)}"], domain=domain, **attributes))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def add_and_normalize(x: str, change: str, part: torch.nn.Module) -> str:
        p = part.state_dict()
        product = node("MatMul", change, p["dense.weight"].T, domain="")
        return node("SkipLayerNormalization", product, x, p["LayerNorm.weight"], p["LayerNorm.bias"], p["dense.bias"], epsilon=eps)

    e = model.embeddings
    positions = e.position_embeddings.weight + e.token_type_embeddings.weight[0]
    ids = node("Cast", "ids", domain="", to=onnx.TensorProto.INT32)
    x = node("EmbedLayerNormalization", ids, "", e.word_embeddings.weight, positions, "", e.LayerNorm.weight, e.LayerNorm.bias, epsilon=eps)
    nodes[-1].output.append("unused_mask")
    for layer in model.encoder.layer:
        parts, up = [layer.attention.self.query, layer.attention.self.key, layer.attention.self.value], layer.intermediate.dense
        w, bias = torch.cat([p.weight for p in parts]).T, torch.cat([p.bias for p in parts])
        x = add_and_normalize(x, node("Attention", x, w, bias, num_heads=model.config.num_attention_heads), layer.attention.output)
        x = add_and_normalize(x, node("BiasGelu", node("MatMul", x, up.weight.T, domain=""), up.bias), layer.output)
    inputs = [helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, [1, "tokens"])]
    graph = helper.make_graph(nodes, "bert", inputs, [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)], weights)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return session(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


def encoder() -> dict[str, Form]:
    ids = bert.token_ids()
    feed = {"ids": ids.numpy()}

    def form(runner: onnxruntime.InferenceSession) -> Form:
        return Form(lambda: runner.run(None, feed)[0])

    return {"exported": form(exported(ids)), "fused": form(fused())}


serve(onnxruntime.__version__, encoder=encoder)
