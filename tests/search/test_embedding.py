import os
import shutil

import numpy as np
import pytest

from famulus_search.embedding import ModelMissing, load_embedder
from famulus_search.sketches import closest_words
from support.embedding import model_folder


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(str(model_folder()), download=False)


def cosines(embedder, query, *texts):
    return [float(embedder.query(query).vector @ one.vector) for one in embedder.passages(texts)]


def test_a_paraphrase_is_closer_than_another_subject(embedder):
    related, unrelated = cosines(embedder, "Which pet do I own?", "We adopted a kitten.", "The rent is due.")
    assert related > 1.5 * unrelated


def test_a_vector_does_not_depend_on_its_batch(embedder):
    (alone,), (among, _) = embedder.passages(["Tea"]), embedder.passages(["Tea", "A longer text " * 30])
    assert np.array_equal(alone.vector, among.vector)


def test_a_sketch_keeps_a_word_said_in_passing(embedder):
    filler = "The quarterly report needs three charts and a summary for the board. "
    texts = [f"{filler}I am off to kickboxing.", f"{filler}I am off to the bakery.", ""]
    query = embedder.query("Which sport do I practise?").words["sport"]
    ((kickboxing, bakery, empty),) = closest_words(
        query[None], [one.sketch for one in embedder.passages(texts)]
    )
    assert kickboxing > bakery + 0.05
    assert empty == 0


@pytest.mark.parametrize("text", ["", " ", "🎉", "\x00", "word " * 5000, "长" * 3000])
def test_any_text_gives_a_unit_vector(embedder, text):
    assert np.linalg.norm(embedder.passages([text])[0].vector) == pytest.approx(1, abs=1e-4)


def test_an_english_model_knows_what_it_cannot_read(embedder):
    assert embedder.can_read("Où est le café?")
    assert not embedder.can_read("मेरी बहन कहाँ रहती है?")


def test_an_e5_folder_gets_its_prefixes(embedder, tmp_path):
    folder = tmp_path / "tiny-e5-base"
    folder.mkdir()
    shutil.copy(model_folder() / "onnx/model_quantized.onnx", folder / "model.onnx")
    shutil.copy(model_folder() / "tokenizer.json", folder)
    prefixed = load_embedder(str(folder), download=False)
    assert (
        cosines(embedder, "green tea", "green tea")[0]
        > 0.999
        > cosines(prefixed, "green tea", "green tea")[0]
    )
    assert list(prefixed.query("green tea").words) == ["green", "tea"]


def test_a_folder_without_a_model_says_so(tmp_path):
    with pytest.raises(ModelMissing, match="FAMULUS_EMBEDDING_MODEL"):
        load_embedder(str(tmp_path / "nothing"), download=True)


@pytest.mark.skipif(not os.environ.get("FAMULUS_TEST_TORCH"), reason="opt-in: set FAMULUS_TEST_TORCH=1")
class TestSentenceTransformersExtra:
    def test_a_multilingual_model_matches_across_languages(self):
        embedder = load_embedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", download=True)
        assert embedder.can_read("मेरी बहन कहाँ रहती है?")
        related, unrelated = cosines(embedder, "मेरी बहन कहाँ रहती है?", "My sister lives in Pune.", "Buy milk.")
        assert related > unrelated + 0.3

    def test_e5_is_brought_to_the_usual_scale(self):
        embedder = load_embedder("intfloat/e5-small-v2", download=True)
        related, unrelated = cosines(
            embedder, "Where does my sister live?", "My sister is in Pune.", "Buy milk."
        )
        assert related > 0.3
        assert unrelated < 0.15
