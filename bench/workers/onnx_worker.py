"""ONNX Runtime as a peer."""

import functools
import io
import pathlib
from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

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


def exported(ids: torch.Tensor) -> bytes:
    """What PyTorch exports for this many tokens, with whatever ONNX Runtime makes of it."""
    model = io.BytesIO()
    torch.onnx.export(LastState().eval(), (ids,), model, input_names=["ids"], opset_version=20, dynamo=False)  # type: ignore[arg-type]
    return model.getvalue()


@functools.cache
def fused() -> bytes:
    """The graph in ONNX Runtime's own operators for transformers, which its optimizer may not find."""
    model = bert.model("eager")
    eps = model.config.layer_norm_eps
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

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
    return serialized(graph)


def serialized(graph: onnx.GraphProto) -> bytes:
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


@functools.cache
def in_int8(model: bytes) -> bytes:
    """The products with weights in dynamic int8, with a scale for each output."""
    path = pathlib.Path("int8.onnx")
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(onnx.load_from_string(model), path, ["MatMul", "Attention"], per_channel=True, extra_options=options)
    return path.read_bytes()


def encoder_forms(convert: Callable[[bytes], bytes]) -> dict[str, Form]:
    ids = bert.token_ids()
    feed = {"ids": ids.numpy()}

    def form(model: bytes) -> Form:
        runner = session(convert(model))
        return Form(lambda: runner.run(None, feed)[0])

    return {"exported": form(exported(ids)), "fused": form(fused())}


def int8_encoder() -> dict[str, Form]:
    bert.save_states()
    return encoder_forms(in_int8)


def largest_weight() -> int:
    """Without VNNI, ONNX Runtime adds pairs of products in 16 bits, which weights of 8 bits overflow."""
    return 127 if "vnni" in pathlib.Path("/proc/cpuinfo").read_text() else 63


def int8_layer(*sizes: str) -> dict[str, Form]:
    """The one operator that ONNX Runtime makes of a quantized layer, with x and y bound beforehand."""
    m, n, k = map(int, sizes)
    x, w, y = np.fromfile("x", np.float32).reshape(m, k), np.fromfile("w", np.float32).reshape(n, k), np.empty((m, n), np.float32)
    scales = np.abs(w).max(axis=1) / np.float32(largest_weight())
    constants = {"w": np.rint(w.T / scales).astype(np.int8), "scales": scales, "zeros": np.zeros(n, np.int8), "bias": np.fromfile("bias", np.float32)}
    layer = helper.make_node("DynamicQuantizeMatMul", ["x", *constants], ["y"], domain="com.microsoft")
    ends = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, array.shape) for name, array in (("x", x), ("y", y))]
    weights = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    runner = session(serialized(helper.make_graph([layer], "layer", ends[:1], ends[1:], weights)))
    bound = runner.io_binding()
    bound.bind_cpu_input("x", x)
    bound.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    return {"dynamic": Form(lambda: runner.run_with_iobinding(bound), lambda: y)}


serve(onnxruntime.__version__, encoder=lambda: encoder_forms(bytes), int8_encoder=int8_encoder, int8=int8_layer)
