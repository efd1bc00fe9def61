package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.millrace.features.Features;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.LoaderStats;
import dev.millrace.loaders.Run;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.state.CombinedState;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.loaders.internal.state.StartFile;
import dev.millrace.rows.Split;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The runs of several loaders, read in step. Its position is that after the batches of one step, since the runs themselves are further: each has
 * been asked for a batch before it is known whether all have one.
 */
public final class OpenCombination implements CombinedRun, Followed {
    private final boolean cycles;

    /** Those that cannot wait come first, so that an epoch which has ended never waits for a live one. */
    private final Map<String, OpenRun> runs = new LinkedHashMap<>();

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    private volatile boolean closed;
    private boolean looped;
    private boolean ended;

    /** The position once the latest step is acknowledged, and that of the acknowledged ones. */
    private Position reached;

    private Position acknowledged;

    /** {@code batches} is empty, and {@code states} gives those at the start, until there is a step. */
    private record Position(
            long epoch,
            long steps,
            Map<String, Batch> batches,
            Function<String, LoaderState> states,
            SortedSet<String> ranOut,
            int epochsEnded) {
        Position nextEpoch() {
            return new Position(epoch + 1, 0, batches, states, new TreeSet<>(), epochsEnded + 1);
        }
    }

    public OpenCombination(SortedMap<String, DataLoader> loaders, boolean cycles, List<CombinedState> from) {
        this.cycles = cycles;
        from.forEach(state -> check(state, loaders.keySet(), from.get(0)));
        Map<String, LoaderState> atStart = new HashMap<>();
        try {
            for (String name : loaders.keySet().stream()
                    .sorted(Comparator.comparing(name -> Blueprint.planOf(requireNonNull(loaders.get(name)))
                            .input()
                            .isLive()))
                    .toList()) {
                OpenRun run = open(name, requireNonNull(loaders.get(name)), from);
                runs.put(name, run);
                resources.push(run);
                if (run.plan().input().isSeekable()) {
                    atStart.put(name, run.state());
                }
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        SortedSet<String> ranOut = new TreeSet<>(from.isEmpty() ? Set.of() : loaders.keySet());
        from.forEach(state -> ranOut.retainAll(state.ranOut()));
        CombinedState first =
                from.isEmpty() ? new CombinedState(0, 0, cycles, new TreeMap<>(), ranOut, 0) : from.get(0);
        // One that cannot seek throws when it is asked.
        Function<String, LoaderState> states =
                name -> requireNonNullElseGet(atStart.get(name), requireNonNull(runs.get(name))::state);
        reached = new Position(first.epoch(), first.steps(), Map.of(), states, ranOut, first.epochsEnded());
        acknowledged = reached;
    }

    private void check(CombinedState state, Set<String> names, CombinedState first) {
        if (!state.loaders().keySet().equals(names) || state.cycles() != cycles) {
            throw new IllegalArgumentException("This state is from other settings: it combines %s, %s"
                    .formatted(state.loaders().keySet(), state.cycles() ? "cycling" : "until the shortest ends"));
        }
        if (state.epoch() != first.epoch() || state.epochsEnded() != first.epochsEnded()) {
            throw new IllegalArgumentException("The states are not from the same step: " + first + "; " + state);
        }
    }

    /** Ranks start a loader that cycles again each by itself, so they may be in different passes. At another world size it then begins a new one. */
    private OpenRun open(String name, DataLoader loader, List<CombinedState> from) {
        List<SavedState> states = from.stream()
                .map(state -> requireNonNull(state.loaders().get(name)))
                .toList();
        LongSummaryStatistics passes =
                states.stream().mapToLong(SavedState::epoch).summaryStatistics();
        try {
            if (cycles && passes.getMin() < passes.getMax()) {
                return OpenRun.of(states.stream()
                        .filter(state ->
                                state.topology().equals(loader.placement().topology()))
                        .findFirst()
                        .map(loader::open)
                        .orElseGet(() -> loader.open(passes.getMax() + 1)));
            }
            return OpenRun.of(from.isEmpty() ? loader.open() : loader.open(List.<LoaderState>copyOf(states)));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("The loader \"" + name + "\": " + e.getMessage(), e);
        }
    }

    @Override
    public Iterator<Map<String, Batch>> iterator() {
        return startEpoch(runs, batch -> batch);
    }

    @Override
    public <T, F extends Iterable<T> & AutoCloseable> Iterable<Map<String, T>> in(
            Function<Run, F> form, Function<T, Batch> host) {
        Map<String, F> forms = new LinkedHashMap<>();
        runs.forEach((name, run) -> resources.push(forms.computeIfAbsent(name, unused -> form.apply(run))));
        return () -> startEpoch(forms, host);
    }

    private synchronized <T> Iterator<Map<String, T>> startEpoch(
            Map<String, ? extends Iterable<T>> loaders, Function<T, Batch> host) {
        for (int skipped = 0; !looped && skipped < acknowledged.epochsEnded; skipped++) {
            runs.values().forEach(Run::browse);
        }
        // A loop that was left early has not ended its epoch.
        acknowledged = looped && !ended ? acknowledged.nextEpoch() : acknowledged;
        reached = acknowledged;
        looped = true;
        ended = false;
        return new Steps<>(loaders, host);
    }

    private final class Steps<T> implements Iterator<Map<String, T>> {
        private final Map<String, ? extends Iterable<T>> loaders;
        private final Function<T, Batch> host;
        private final Map<String, Iterator<T>> loops = new LinkedHashMap<>();
        private final SortedSet<String> ranOut = new TreeSet<>(acknowledged.ranOut);
        private @Nullable Map<String, T> next;
        private boolean isOver;

        Steps(Map<String, ? extends Iterable<T>> loaders, Function<T, Batch> host) {
            this.loaders = loaders;
            this.host = host;
            loaders.forEach((name, loader) -> loops.put(name, loader.iterator()));
        }

        @Override
        public boolean hasNext() {
            if (next == null && !isOver) {
                acknowledgeStep();
                isOver = !allHaveBatches();
                if (isOver) {
                    endEpoch();
                } else {
                    next = takeStep();
                }
            }
            return !isOver;
        }

        private boolean allHaveBatches() {
            List<String> exhausted = new ArrayList<>();
            for (Map.Entry<String, Iterator<T>> loop : loops.entrySet()) {
                if (!loop.getValue().hasNext()) {
                    exhausted.add(loop.getKey());
                    ranOut.add(loop.getKey());
                    if (closed || !cycles || ranOut.size() == loops.size()) {
                        return false;
                    }
                }
            }
            for (String name : exhausted) {
                Iterator<T> again = requireNonNull(loaders.get(name)).iterator();
                loops.put(name, again);
                if (!again.hasNext() && !closed) {
                    throw new IllegalStateException("The loader \"" + name + "\" has no batches, so it cannot cycle");
                }
            }
            return !closed;
        }

        private Map<String, T> takeStep() {
            Map<String, T> step = new TreeMap<>();
            Map<String, Batch> batches = new HashMap<>();
            loops.forEach((name, loop) ->
                    batches.put(name, host.apply(step.computeIfAbsent(name, unused -> loop.next()))));
            synchronized (OpenCombination.this) {
                reached = new Position(
                        reached.epoch,
                        reached.steps + 1,
                        batches,
                        name -> requireNonNull(batches.get(name)).stateAfter(),
                        new TreeSet<>(ranOut),
                        0);
            }
            return Collections.unmodifiableMap(step);
        }

        @Override
        public Map<String, T> next() {
            if (!hasNext()) {
                throw new NoSuchElementException("The epoch has ended");
            }
            Map<String, T> step = requireNonNull(next);
            next = null;
            return step;
        }
    }

    private synchronized void acknowledgeStep() {
        if (!closed && reached.steps > acknowledged.steps) {
            reached.batches.forEach(
                    (name, batch) -> requireNonNull(runs.get(name)).acknowledge(batch));
            acknowledged = reached;
        }
    }

    private synchronized void endEpoch() {
        if (!closed) {
            ended = true;
            acknowledged = acknowledged.nextEpoch();
            reached = acknowledged;
        }
    }

    @Override
    public synchronized LoaderState state() {
        return stateOf(acknowledged);
    }

    @Override
    public synchronized LoaderState stateAfterStep() {
        return stateOf(reached);
    }

    private LoaderState stateOf(Position position) {
        SortedMap<String, SavedState> each = new TreeMap<>();
        runs.keySet().forEach(name -> each.put(name, SavedState.of(position.states.apply(name))));
        return new CombinedState(position.epoch, position.steps, cycles, each, position.ranOut, position.epochsEnded);
    }

    @Override
    public Map<String, LoaderStats> stats() {
        Map<String, LoaderStats> stats = new TreeMap<>();
        runs.forEach((name, run) -> stats.put(name, run.stats()));
        return stats;
    }

    @Override
    public List<StartFile> begin(Path folder, Runnable onceStartIsWritten, Consumer<DeliveredBatch> emptied) {
        List<StartFile> files = new ArrayList<>();
        new TreeMap<>(runs)
                .forEach((name, run) -> files.addAll(
                        new Followed.One(run, files.size() + 1).begin(folder, onceStartIsWritten, batch -> {})));
        return files;
    }

    /** Each loader's state names its own. */
    @Override
    public @Nullable Features features() {
        return null;
    }

    @Override
    public synchronized Optional<Supplier<LoaderState>> stateAfter(Batch batch) {
        return Stream.of(reached, acknowledged)
                .filter(position -> position.batches.values().stream()
                        .anyMatch(own -> DeliveredBatch.of(own).epoch.equals(DeliveredBatch.of(batch).epoch)
                                && DeliveredBatch.of(own).after.equals(DeliveredBatch.of(batch).after)))
                .findFirst()
                .map(this::stateOf)
                .map(state -> () -> state);
    }

    @Override
    public LoaderState stateAtStart() {
        return state();
    }

    /** With its loader's name, so that no single loader takes it for its own. */
    @Override
    public Delivery deliveryOf(DeliveredBatch batch) {
        String name = runs.entrySet().stream()
                .filter(run -> run.getValue().owns(batch))
                .findFirst()
                .orElseThrow()
                .getKey();
        Delivery own = batch.delivery;
        return new Delivery(
                own.inputs().withSplits(split -> new Split(name + "/" + split.name(), "")),
                own.rowForRow(),
                own.rejected());
    }

    @Override
    public void commit(LoaderState saved) {
        CombinedState.of(saved)
                .loaders()
                .forEach((name, state) ->
                        requireNonNull(runs.get(name)).positions().commit(state));
    }

    @Override
    public void close() {
        closed = true;
        AutoCloseable last = resources.poll();
        if (last != null) {
            try (last) {
                close();
            } catch (RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new IllegalStateException("Cannot close " + last, e);
            }
        }
    }
}
