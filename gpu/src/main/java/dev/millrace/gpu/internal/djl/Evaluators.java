package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.training.evaluator.AbstractAccuracy;
import ai.djl.training.evaluator.Evaluator;
import ai.djl.training.loss.Loss;
import ai.djl.util.Pair;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** What an {@link Evaluator} does not tell: whether it is a mean, and where it keeps an accumulator. */
public final class Evaluators {
    private static final Method COUNT_CORRECT =
            Reflect.method(AbstractAccuracy.class, "accuracyHelper", NDList.class, NDList.class);

    private Evaluators() {}

    /** One of an evaluator's maps from the name of an accumulator to a part of it. */
    public record Accumulators(Map<String, Object> byName, Type mapType, boolean ofEveryEvaluator) {}

    /** Whether it is an accuracy or a loss that accumulates in DJL's way, so that its values for batches can be added up. */
    public static boolean isMean(Evaluator evaluator) {
        return (evaluator instanceof AbstractAccuracy || evaluator instanceof Loss)
                && Arrays.stream(evaluator.getClass().getMethods())
                        .filter(method -> method.getName().matches("(get|update)Accumulators?"))
                        .allMatch(method ->
                                method.getDeclaringClass().getPackageName().startsWith("ai.djl.training."));
    }

    /** Returns how many predictions there are, and an array whose sum is how many are right. It reads nothing from the device. */
    @SuppressWarnings("unchecked") // As the method is declared.
    public static Pair<Long, NDArray> countCorrect(AbstractAccuracy accuracy, NDList labels, NDList predictions) {
        return (Pair<Long, NDArray>) Reflect.call(COUNT_CORRECT, accuracy, labels, predictions);
    }

    /** Returns its maps, and those of the evaluators inside it, in an order that is the same in every process. */
    public static List<Accumulators> accumulatorsOf(Evaluator evaluator) {
        List<Accumulators> found = new ArrayList<>();
        for (Field field : Reflect.fieldsOf(evaluator).stream()
                .sorted(Comparator.comparing(Field::getName))
                .toList()) {
            Object value = Reflect.get(field, evaluator);
            if (value instanceof Evaluator inner && !inner.equals(evaluator)) {
                found.addAll(accumulatorsOf(inner));
            } else if (value instanceof Map<?, ?>
                    && field.getGenericType().getTypeName().contains("<java.lang.String,")) {
                found.add(new Accumulators(
                        Reflect.value(field, evaluator),
                        field.getGenericType(),
                        field.getDeclaringClass() == Evaluator.class));
            }
        }
        return found;
    }
}
