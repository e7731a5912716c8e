import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import nearsay

RNG = np.random.default_rng(0)
KEYS = [f"w{i}" for i in range(3000)]
MATRIX = RNG.normal(size=(3000, 20))
TURN = ortho_group.rvs(20, random_state=0)
OLD = nearsay.Vectors(KEYS[:2500], MATRIX[:2500])


def test_a_rotation_is_undone_for_new_words_too():
    new = nearsay.Vectors(KEYS[::-1], MATRIX[::-1] @ TURN).aligned_to(OLD)
    np.testing.assert_allclose(new[KEYS], MATRIX, atol=1e-4)
    assert (new.fit.shared, round(new.fit.cosine, 4)) == (2500, 1)
    assert abs(new.fit.before) < 0.3


def test_it_solves_the_weighted_procrustes_problem_and_reports_the_true_fit():
    noisy = nearsay.Vectors(KEYS[:2500], (MATRIX + 2 * RNG.normal(size=MATRIX.shape))[:2500] @ TURN)
    weights = 1 / (1 + 20 * 2 * np.arange(1, 2501) / (5 * 2500))
    turn, _ = orthogonal_procrustes(noisy.get_normed_vectors() * weights[:, None], OLD.get_normed_vectors())
    new = noisy.aligned_to(OLD)
    np.testing.assert_allclose(new.vectors, noisy.vectors @ turn, atol=1e-4)
    for vectors, cosine in ((new, new.fit.cosine), (noisy, new.fit.before)):
        each = (vectors.get_normed_vectors() * OLD.get_normed_vectors()).sum(axis=1)
        assert cosine == pytest.approx(each.mean(), abs=1e-5)


def test_the_result_has_the_old_dimension():
    narrow = nearsay.Vectors(KEYS, MATRIX[:, :12])
    wide = narrow.aligned_to(OLD)
    assert (wide.vector_size, wide.fit.before) == (20, None)
    assert wide.similarity("w1", "w2") == pytest.approx(narrow.similarity("w1", "w2"), abs=1e-5)
    assert OLD.aligned_to(narrow).fit.cosine > 0.99


def test_ids_match_their_spelling_in_a_file():
    new = nearsay.Vectors(range(3000), MATRIX @ TURN)
    old = nearsay.Vectors(map(str, range(3000)), MATRIX)
    assert new.aligned_to(old).fit.shared == old.aligned_to(new).fit.shared == 3000


def test_too_little_in_common():
    with pytest.raises(nearsay.InputError, match="share no key"):
        nearsay.Vectors(KEYS[2500:], MATRIX[2500:]).aligned_to(OLD)
    with pytest.warns(nearsay.NearsayWarning, match="share 5 keys"):
        nearsay.Vectors(KEYS[2495:], MATRIX[2495:]).aligned_to(OLD)


def test_export_aligns_to_an_earlier_export_and_replaces_it(tmp_path, saved, cli):
    vectors = nearsay.load_vectors(saved)
    turned = vectors.vectors @ ortho_group.rvs(32, random_state=0)
    nearsay.Vectors(vectors.index_to_key, turned).export(tmp_path / "v.bin")
    cli("export", saved, tmp_path / "v.bin", "--align", tmp_path / "v.bin")
    assert "old and new is 1.000, against" in cli.stderr
    np.testing.assert_allclose(nearsay.load_vectors(tmp_path / "v.bin").vectors, turned, atol=1e-3)
