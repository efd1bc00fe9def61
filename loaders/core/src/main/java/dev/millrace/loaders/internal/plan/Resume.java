package dev.millrace.loaders.internal.plan;

import dev.millrace.internal.GainedTopics;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides whether saved states fit a loader, and where its rank goes on from them. */
public final class Resume {

    private Resume() {}

    /** A column's type may be declared that was not before. What had been inferred for it is then forgotten. */
    public static RunPosition from(List<SavedState> states, Plan plan, Map<String, String> identity) {
        if (states.isEmpty()) {
            throw new IllegalArgumentException("There is no state to resume from");
        }
        Schema declared = plan.collate().collation().declared();
        String saved = states.get(0).identity.getOrDefault(CollateOperator.DECLARED, "");
        Schema kept = only(declared, name -> saved.contains("[" + name + ": ") || saved.contains(", " + name + ": "));
        Map<String, String> comparable = new LinkedHashMap<>(identity);
        if (CollateOperator.describe(kept).equals(saved)) {
            comparable.put(CollateOperator.DECLARED, saved);
        }
        String source = states.get(0).identity.getOrDefault("source", "");
        comparable.computeIfPresent(
                "source",
                (name, now) -> GainedTopics.between(
                                source, now, plan.input().placement().topology().worldSize())
                        ? source
                        : now);
        states.forEach(state -> checkIdentity(state.identity, comparable));
        states.forEach(state -> checkMemoryIsSaved(plan, state.position));
        RunPosition progress = positionIn(states, plan);
        Predicate<String> remembered = name -> kept.has(name) || !declared.has(name);
        return new RunPosition(
                progress.batch()
                        .withSchemas(progress.batch().schemas().stream()
                                .map(schema -> only(schema, remembered))
                                .toList()),
                progress.ledger());
    }

    private static Schema only(Schema schema, Predicate<String> wanted) {
        Map<String, ColumnType> types = schema.toMap();
        types.keySet().removeIf(wanted.negate());
        return Schema.of(types)
                .withWideIntegers(schema.wideIntegers().stream().filter(wanted).collect(Collectors.toSet()));
    }

    private static RunPosition positionIn(List<SavedState> states, Plan plan) {
        Input input = plan.input();
        Topology topology = input.placement().topology();
        if (states.size() == 1 && states.get(0).topology().equals(topology)) {
            return states.get(0).position;
        }
        List<SavedState> byRank = ofEveryRank(states, topology);
        if (!input.mayGrow()) {
            checkSameStep(byRank, !plan.has(Operator.Trait.SAVED_MEMORY));
        }
        if (byRank.size() == topology.worldSize()) {
            return byRank.get(topology.rank()).position;
        }
        List<BatchPosition> batches =
                byRank.stream().map(state -> state.position.batch()).toList();
        BatchPosition start = BatchPosition.startOf(batches.get(0).epoch(), widen(batches));
        return input.reshared(byRank.stream().map(state -> state.position).toList(), start);
    }

    private static void checkMemoryIsSaved(Plan plan, RunPosition position) {
        Settled ledger = position.ledger();
        if (position.batch().steps() == 0
                && (position.batch().epoch() == 0
                        || ledger == null
                        || !plan.input().mayGrow()
                        || ledger.isEmpty())) {
            return;
        }
        plan.requireSavedMemory("resume in the middle of an epoch");
    }

    private static void checkIdentity(Map<String, String> saved, Map<String, String> now) {
        String differences = Stream.concat(saved.keySet().stream(), now.keySet().stream())
                .distinct()
                .filter(name -> !Objects.equals(saved.get(name), now.get(name)))
                .map(name -> name + " was " + saved.getOrDefault(name, "not set") + " and is now "
                        + now.getOrDefault(name, "not set"))
                .collect(Collectors.joining("; "));
        if (!differences.isEmpty()) {
            throw new IllegalArgumentException("This state is from other data or settings: " + differences
                    + (Objects.equals(saved.get("features"), now.get("features"))
                            ? ""
                            : ". Use the saved features, from Checkpoints.featuresIn, and do not fit again"));
        }
    }

    private static List<SavedState> ofEveryRank(List<SavedState> states, Topology now) {
        int world = states.get(0).topology().worldSize();
        List<SavedState> byRank = states.stream()
                .sorted(Comparator.comparingInt(state -> state.topology().rank()))
                .toList();
        List<Topology> found = byRank.stream().map(SavedState::topology).toList();
        List<Topology> wanted = IntStream.range(0, world)
                .mapToObj(rank -> new Topology(rank, world))
                .toList();
        if (!found.equals(wanted)) {
            List<Topology> missing =
                    wanted.stream().filter(rank -> !found.contains(rank)).toList();
            throw new IllegalArgumentException(
                    "Resuming as %s takes that rank's own state, or one from each earlier rank; got %s%s"
                            .formatted(now, found, missing.isEmpty() ? "" : ", and missing are " + missing));
        }
        return byRank;
    }

    /** Steps with state give ranks uneven shares, so one may have run out before the others stopped. */
    private static void checkSameStep(List<SavedState> byRank, boolean areEven) {
        SavedState first = byRank.get(0);
        for (SavedState state : byRank) {
            if (state.epoch() != first.epoch()
                    || (areEven && state.steps() != first.steps())
                    || !state.position
                            .batch()
                            .left()
                            .equals(first.position.batch().left())) {
                throw new IllegalArgumentException("The states are not from the same step: " + first + "; " + state);
            }
        }
    }

    private static List<Schema> widen(List<BatchPosition> batches) {
        int stages =
                batches.stream().mapToInt(batch -> batch.schemas().size()).max().orElseThrow();
        return IntStream.range(0, stages)
                .mapToObj(stage ->
                        batches.stream().map(batch -> batch.schema(stage)).reduce(Schema.empty(), Resume::widen))
                .toList();
    }

    private static Schema widen(Schema one, Schema other) {
        Schema both = one.widen(other);
        // Another rank may have widened the column already, and the ranks must agree.
        return both.withWideIntegers(Stream.of(one, other)
                .flatMap(schema -> schema.wideIntegers().stream()
                        .filter(name -> schema.type(name).equals(both.type(name))))
                .collect(Collectors.toSet()));
    }
}
