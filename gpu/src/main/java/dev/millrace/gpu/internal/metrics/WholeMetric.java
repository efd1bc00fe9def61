package dev.millrace.gpu.internal.metrics;

import ai.djl.training.evaluator.Evaluator;
import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.gpu.internal.djl.Evaluators;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An evaluator that is no mean over batches, such as an AUC. It gets every row, on the host, and gives its own value. */
final class WholeMetric {
    static final String RUNNING = "millrace";
    static final String FIRST_PASS = "millrace/first pass";
    private static final String RECENT = "millrace/recent";

    private static final Logger LOG = LoggerFactory.getLogger("dev.millrace.gpu.OnlineTrainer");
    private static final ObjectMapper JSON = new ObjectMapper()
            .setVisibility(PropertyAccessor.ALL, Visibility.NONE)
            .setVisibility(PropertyAccessor.FIELD, Visibility.ANY);

    private final Evaluator evaluator;
    /** If it has one accumulator whatever name it is given, only {@link #RUNNING} can be had. */
    private final boolean keepsApart;

    private final List<String> fed = new ArrayList<>();

    /** An accumulator's entry in each of the evaluator's maps, and the value that those must give again. */
    record Saved(float value, List<JsonNode> entries) {}

    WholeMetric(Evaluator evaluator) {
        this.evaluator = evaluator;
        Stream.of(RUNNING, FIRST_PASS, RECENT).forEach(this::clear);
        keepsApart = Evaluators.accumulatorsOf(evaluator).stream().anyMatch(map -> !map.ofEveryEvaluator());
    }

    String name() {
        return evaluator.getName();
    }

    void add(Scored batch, String accumulator) {
        if (keepsApart || accumulator.equals(RUNNING)) {
            Scored.feed(List.of(batch), evaluator, accumulator);
            if (!fed.contains(accumulator)) {
                fed.add(accumulator);
            }
        }
    }

    Optional<Double> value(String accumulator) {
        return fed.contains(accumulator)
                ? Optional.of((double) evaluator.getAccumulator(accumulator))
                : Optional.empty();
    }

    Optional<Double> valueOver(List<Scored> batches) {
        if (!keepsApart || batches.isEmpty()) {
            return Optional.empty();
        }
        evaluator.resetAccumulator(RECENT);
        Scored.feed(batches, evaluator, RECENT);
        return Optional.of((double) evaluator.getAccumulator(RECENT));
    }

    /** Leaves out what is not plain data. Restoring then says so. */
    Map<String, Saved> save() {
        Map<String, Saved> saved = new TreeMap<>();
        for (String accumulator : fed) {
            try {
                saved.put(
                        accumulator,
                        new Saved(
                                evaluator.getAccumulator(accumulator),
                                Evaluators.accumulatorsOf(evaluator).stream()
                                        .<JsonNode>map(map ->
                                                JSON.valueToTree(map.byName().get(accumulator)))
                                        .toList()));
            } catch (RuntimeException e) {
                LOG.debug("Cannot save the evaluator {}", name(), e);
            }
        }
        return saved;
    }

    void restore(@Nullable Map<String, Saved> saved) {
        if (saved != null
                && !saved.isEmpty()
                && saved.entrySet().stream().allMatch(each -> restore(each.getKey(), each.getValue()))) {
            fed.addAll(saved.keySet());
            return;
        }
        Stream.of(RUNNING, FIRST_PASS).forEach(this::clear);
        LOG.warn(
                "The evaluator {} starts again, since the checkpoint does not have its accumulators. They are saved if they are plain data, in maps by accumulator name",
                name());
    }

    private boolean restore(String accumulator, Saved saved) {
        try {
            List<Evaluators.Accumulators> maps = Evaluators.accumulatorsOf(evaluator);
            for (int i = 0; i < maps.size(); i++) {
                JsonNode entry = saved.entries.get(i);
                if (entry != null && !entry.isNull()) {
                    maps.get(i)
                            .byName()
                            .put(
                                    accumulator,
                                    JSON.convertValue(
                                            entry,
                                            JSON.constructType(maps.get(i).mapType())
                                                    .getContentType()));
                }
            }
            return Float.compare(evaluator.getAccumulator(accumulator), saved.value) == 0;
        } catch (RuntimeException e) {
            LOG.debug("Cannot restore the evaluator {}", name(), e);
            return false;
        }
    }

    private void clear(String accumulator) {
        evaluator.addAccumulator(accumulator);
        evaluator.resetAccumulator(accumulator);
    }
}
