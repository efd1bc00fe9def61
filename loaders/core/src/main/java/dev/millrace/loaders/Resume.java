package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.Ledger;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides whether saved states fit a loader, and where its rank goes on from them. */
final class Resume {
    private static final String DECLARED = "declared types";

    private Resume() {}

    /** Returns everything that decides which batch comes after a position. Speed settings do not. */
    static Map<String, String> identity(Settings settings, Map<String, String> ofSource) {
        Map<String, String> identity = new LinkedHashMap<>(ofSource);
        identity.put("stage", settings.input().placement().stage().name());
        if (settings.input() instanceof Input.Indexed input) {
            identity.put("dataset", input.dataset().identity());
            identity.put("order", Identity.of(input.whole()));
        } else if (settings.input() instanceof Input.Streamed input && input.isRepeatable()) {
            Input.Bucketing buckets = input.buckets();
            identity.put("shuffle seed", Objects.toString(input.seed(), "none"));
            identity.put(
                    "window",
                    input.window().rows() + " rows or " + input.window().bytes() + " bytes");
            identity.put(
                    "batching",
                    buckets != null
                            ? buckets.budget().maxTokens() + " tokens by " + buckets.column()
                            : "batches of " + input.batchSize()
                                    + (input.lastBatch() == LastBatch.DROP ? ", dropping the last" : ""));
        }
        if (settings.input() instanceof Input.Indexed || ((Input.Streamed) settings.input()).isRepeatable()) {
            identity.put("row steps", settings.transforms().describeRowSteps());
        }
        if (settings.transforms().features() != null) {
            identity.put(
                    "features",
                    "#%08x".formatted(settings.transforms().features().hashCode()));
        }
        identity.put(DECLARED, describe(settings.transforms().collation().declared()));
        return identity;
    }

    /** In order of name, since they may come from a map whose order differs in each process. */
    static String describe(Schema declared) {
        Schema sorted = Schema.of(new TreeMap<>(declared.toMap()));
        boolean coded = ColumnType.contains(
                new ColumnType.Struct(sorted),
                type -> type instanceof ColumnType.Category || type instanceof ColumnType.MultiHot);
        return "[" + sorted + "]"
                + (coded
                        ? " with vocabularies #%08x"
                                .formatted(SchemaJson.write(sorted).toString().hashCode())
                        : "");
    }

    /** A column's type may be declared that was not before. What had been inferred for it is then forgotten. */
    static Progress from(List<LoaderState> states, Settings settings, Map<String, String> identity) {
        if (states.isEmpty()) {
            throw new IllegalArgumentException("There is no state to resume from");
        }
        Schema declared = settings.transforms().collation().declared();
        String saved = states.get(0).identity.getOrDefault(DECLARED, "");
        Schema kept = only(declared, name -> saved.contains("[" + name + ": ") || saved.contains(", " + name + ": "));
        Map<String, String> comparable = new LinkedHashMap<>(identity);
        if (describe(kept).equals(saved)) {
            comparable.put(DECLARED, saved);
        }
        states.forEach(state -> checkIdentity(state.identity, comparable));
        Progress progress = positionIn(states, settings.input());
        Predicate<String> remembered = name -> kept.has(name) || !declared.has(name);
        return new Progress(
                progress.cursor()
                        .withSchemas(progress.cursor().schemas().stream()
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

    private static Progress positionIn(List<LoaderState> states, Input input) {
        Topology topology = input.placement().topology();
        if (states.size() == 1 && states.get(0).topology().equals(topology)) {
            return states.get(0).progress;
        }
        List<LoaderState> byRank = ofEveryRank(states, topology);
        if (!(input instanceof Input.Streamed stream) || stream.source().isOrdered()) {
            checkSameStep(byRank);
        }
        if (byRank.size() == topology.worldSize()) {
            return byRank.get(topology.rank()).progress;
        }
        List<Cursor> cursors =
                byRank.stream().map(state -> state.progress.cursor()).toList();
        Cursor start = Cursor.startOf(cursors.get(0).epoch(), widen(cursors));
        if (input instanceof Input.Indexed indexed) {
            return new Progress(
                    new Cursor(start.epoch(), 0, 0, DrawnIndices.UNKNOWN, left(indexed, cursors), 0, start.schemas()),
                    null);
        }
        if (((Input.Streamed) input).alreadySharded()) {
            throw new IllegalArgumentException("Each rank has a source of its own, so the world size cannot change");
        }
        return new Progress(
                start,
                Ledger.merge(byRank.stream()
                        .map(state -> requireNonNull(state.progress.ledger()))
                        .toList()));
    }

    private static Remainder left(Input.Indexed input, List<Cursor> cursors) {
        if (cursors.stream().allMatch(cursor -> cursor.position() == 0)) {
            return cursors.get(0).left();
        }
        Divisible whole = input.divisible()
                .orElseThrow(() -> new IllegalArgumentException(
                        "With your own batch sampler, the world size can change only between epochs; resume on "
                                + cursors.size() + " ranks, or from a state saved after a whole epoch"));
        var unused = DrawnIndices.resume(
                whole.share(
                        new Topology(0, cursors.size()),
                        input.placement().stage(),
                        cursors.get(0).left()),
                cursors.get(0));
        return cursors.get(0)
                .left()
                .after(cursors.stream()
                        .mapToLong(cursor -> cursor.position() * whole.unitsInBatch())
                        .toArray());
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

    private static List<LoaderState> ofEveryRank(List<LoaderState> states, Topology now) {
        int world = states.get(0).topology().worldSize();
        List<LoaderState> byRank = states.stream()
                .sorted(Comparator.comparingInt(state -> state.topology().rank()))
                .toList();
        List<Topology> found = byRank.stream().map(LoaderState::topology).toList();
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

    private static void checkSameStep(List<LoaderState> byRank) {
        LoaderState first = byRank.get(0);
        for (LoaderState state : byRank) {
            if (state.epoch() != first.epoch()
                    || state.steps() != first.steps()
                    || !state.progress
                            .cursor()
                            .left()
                            .equals(first.progress.cursor().left())) {
                throw new IllegalArgumentException("The states are not from the same step: " + first + "; " + state);
            }
        }
    }

    private static List<Schema> widen(List<Cursor> cursors) {
        int stages = cursors.stream()
                .mapToInt(cursor -> cursor.schemas().size())
                .max()
                .orElseThrow();
        return IntStream.range(0, stages)
                .mapToObj(stage ->
                        cursors.stream().map(cursor -> cursor.schema(stage)).reduce(Schema.empty(), Resume::widen))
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
