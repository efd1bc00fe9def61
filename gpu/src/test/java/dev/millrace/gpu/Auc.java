package dev.millrace.gpu;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.training.evaluator.Evaluator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An evaluator as a user would write it, whose value over all rows is no mean of its values for batches. */
final class Auc extends Evaluator {
    record Scored(float score, boolean positive) {}

    private final Map<String, List<Scored>> rows = new HashMap<>();

    Auc() {
        super("AUC");
    }

    static float of(List<Scored> all) {
        long pairs = 0;
        double ordered = 0;
        for (Scored positive : all.stream().filter(Scored::positive).toList()) {
            for (Scored negative : all.stream().filter(row -> !row.positive).toList()) {
                pairs++;
                ordered += (Math.signum(positive.score - negative.score) + 1) / 2;
            }
        }
        return (float) (ordered / pairs);
    }

    @Override
    public NDArray evaluate(NDList labels, NDList predictions) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void addAccumulator(String key) {
        rows.put(key, new ArrayList<>());
    }

    @Override
    public void updateAccumulator(String key, NDList labels, NDList predictions) {
        float[] truth = labels.head().toFloatArray();
        float[] scores = predictions.head().toFloatArray();
        for (int row = 0; row < truth.length; row++) {
            rows.get(key).add(new Scored(scores[row], truth[row] > 0));
        }
    }

    @Override
    public void resetAccumulator(String key) {
        rows.get(key).clear();
    }

    @Override
    public float getAccumulator(String key) {
        return of(rows.get(key));
    }
}
