package dev.millrace.loaders.internal.inputs;

import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.MixWeights;
import dev.millrace.sampling.internal.MixedSampler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lets a mix of datasets resume with other weights. The epoch keeps its earlier ones up to the saved position, so the rows that were trained stay
 * the first of its order.
 *
 * @param states the saved ones, with the identity that the plan has
 */
public record Reweighting(Plan plan, List<SavedState> states) {
    private static final Pattern WEIGHTS = Pattern.compile("(?<=from mix )" + MixWeights.PATTERN);
    private static final String IN_EPOCH = "weights in epoch ";

    public static Reweighting of(Plan plan, List<SavedState> states) {
        Matcher saved =
                WEIGHTS.matcher(states.isEmpty() ? "" : states.get(0).identity.getOrDefault(IndexedInput.ORDER, ""));
        if (!(plan.input() instanceof IndexedInput input
                && input.placement().stage() == Stage.TRAIN
                && input.divisible().orElse(null) instanceof FixedBatches batches
                && batches.sampler() instanceof MixedSampler mix
                && saved.find()
                && Pattern.compile(",")
                                .splitAsStream(saved.group().split("]", 2)[0])
                                .count()
                        == mix.mixture().weights().size())) {
            return new Reweighting(plan, states);
        }
        long epoch = states.get(0).epoch();
        long trained = states.stream()
                .map(state -> state.position.batch())
                .mapToLong(at -> at.left()
                        .position(at.position()
                                * batches.batchSize()
                                * states.get(0).topology().worldSize()))
                .map(position ->
                        Math.max(position, states.get(0).position.batch().left().from()))
                .max()
                .orElseThrow();
        // Jitter can move a row of each source across the change.
        Mixture inForce = MixWeights.continuing(
                states.get(0).identity.getOrDefault(IN_EPOCH + epoch, saved.group()),
                trained == 0 ? 0 : trained + mix.mixture().weights().size(),
                mix.mixture());
        MixedSampler order = inForce.equals(mix.mixture()) ? mix : mix.except(epoch, inForce);
        return new Reweighting(
                plan.with(input.reordered(new FixedBatches(order, batches.batchSize(), batches.lastBatch()))),
                states.stream().map(state -> withWeightsOf(order, state)).toList());
    }

    private static SavedState withWeightsOf(MixedSampler order, SavedState state) {
        Map<String, String> identity = new LinkedHashMap<>(state.identity);
        identity.computeIfPresent(
                IndexedInput.ORDER,
                (name, text) -> WEIGHTS.matcher(text).replaceFirst(MixWeights.text(order.mixture())));
        identity.keySet().removeIf(name -> name.startsWith(IN_EPOCH));
        identify(order, identity::put);
        return new SavedState(state.position, state.topology(), identity);
    }

    static void identify(MixedSampler order, BiConsumer<String, String> facts) {
        order.exceptions().forEach((epoch, mixture) -> facts.accept(IN_EPOCH + epoch, MixWeights.text(mixture)));
    }
}
