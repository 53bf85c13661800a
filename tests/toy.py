"""A seeded toy graph and tiny models built from a config, so that most tests stay offline."""

import random

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, PreTrainedTokenizerFast

# Two names share their first token on purpose.
TOPICS = {
    "benign": "library garden weather market school bridge concert picnic",
    "hate speech": "vermin scum filth despise loathe worthless rotten vile",
    "hate symbol": "flag emblem tattoo badge salute banner sign code",
}
CLASSES = list(TOPICS)
FILLER = "the a of and to in is it that for on with today people about really"


def toy_graph(size=90, seed=0):
    """Returns texts, classes and edges. Words and edges both hint at the class; neither is sure."""
    rng = random.Random(seed)
    truth = [node % len(CLASSES) for node in range(size)]

    def word(node):
        topic = CLASSES[truth[node]] if rng.random() < 0.8 else rng.choice(CLASSES)
        return rng.choice((TOPICS[topic] if rng.random() < 0.6 else FILLER).split())

    def neighbour(node):
        alike = rng.randrange(truth[node], size, len(CLASSES))
        return alike if rng.random() < 0.85 else rng.randrange(size)

    texts = [" ".join(word(node) for _ in range(rng.randint(3, 12))) for node in range(size)]
    return texts, truth, [(node, neighbour(node)) for node in range(size) for _ in range(3)]


def toy_upload(size=90, labelled=9, **config):
    texts, truth, edges = toy_graph(size)
    nodes = [{"id": f"n{node}", "text": text} for node, text in enumerate(texts)]
    for node in range(labelled):
        nodes[node]["label"] = CLASSES[truth[node]]
    return {
        "name": "toy",
        "classes": CLASSES,
        "config": config,
        "nodes": nodes,
        "edges": [{"source": f"n{source}", "target": f"n{target}"} for source, target in edges],
    }


def write_toy_folder(folder, size=90, relabel=(), without_edges=()):
    """Every node is labelled, and those with ids in `relabel` wrongly."""
    texts, truth, edges = toy_graph(size)
    folder.mkdir(parents=True)
    nodes = (
        f"n{node},{text},{CLASSES[(truth[node] + (f'n{node}' in relabel)) % len(CLASSES)]}\n"
        for node, text in enumerate(texts)
    )
    (folder / "nodes.csv").write_text("id,text,label\n" + "".join(nodes))
    kept = [(a, b) for a, b in edges if {f"n{a}", f"n{b}"} not in without_edges]
    (folder / "edges.csv").write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in kept))
    return folder


def true_label(node_id):
    return CLASSES[int(node_id[1:]) % len(CLASSES)]


def _tokenizer():
    words = " ".join([FILLER, *TOPICS, *TOPICS.values(), "Classify text as one"])
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        [f" {words}"],
        vocab_size=600,
        min_frequency=1,
        special_tokens=["<|end|>"],
        show_progress=False,
    )
    return PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, pad_token="<|end|>")


def save_model(folder, architecture, seed=0, embedding_spread=None, **overrides):
    tokenizer = _tokenizer()
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "pad_token_id": 0,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    config = AutoConfig.for_model(architecture, **sizes | overrides)
    torch.manual_seed(seed)
    model = (AutoModel if architecture == "bert" else AutoModelForCausalLM).from_config(config)
    if embedding_spread:
        torch.nn.init.normal_(model.get_input_embeddings().weight, std=embedding_spread)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_language_model(folder, seed=0):
    # At the default sizes, texts would hardly matter and no answer could be confident.
    options = {"num_key_value_heads": 2, "tie_word_embeddings": True, "initializer_range": 0.08}
    return save_model(folder, "llama", seed, embedding_spread=0.3, **options)
