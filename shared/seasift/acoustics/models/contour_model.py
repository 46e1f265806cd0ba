"""The recipe `whistle-contour`: its front end does all the work, and its graph passes the score on."""

from onnx import TensorProto, helper

from seasift.acoustics.frontends.pictures import PAPERS_RATE_HZ
from seasift.acoustics.frontends.whistle import FRAME_S, HOP_S, MIN_RATE_HZ
from seasift.acoustics.models.stamp import with_card
from seasift.schemas.cards import Card, ClassCard, FrontEndCard


def contour_model(name: str) -> bytes:
    score, scores = (helper.make_tensor_value_info(each, TensorProto.FLOAT, [None, 1]) for each in ("score", "scores"))
    graph = helper.make_graph([helper.make_node("Identity", ["score"], ["scores"])], "contour", [score], [scores])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    card = Card(
        name=name,
        description="The classical baseline of Nur Korkmaz et al. 2023: connected regions after noise removal. "
        "It learns nothing.",
        front_end=FrontEndCard(name="contour", version=1),
        rate_hz=PAPERS_RATE_HZ,
        frame_s=FRAME_S,
        hop_s=HOP_S,
        exclusive=False,
        classes=(ClassCard(name="tonal", threshold=0.5, min_rate_hz=MIN_RATE_HZ),),
    )
    return with_card(model.SerializeToString(), card)
