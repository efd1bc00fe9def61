package dev.millrace.gpu.internal.metrics;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** A {@link Task}'s metrics over all rows, over the new ones and over the last steps, in bounded memory. */
final class Quality {
    /** The most that is kept of the last steps' tallies. */
    private static final long RECENT_BYTES = 8L << 20;

    final Task task;
    private final int window;
    private final double[] running;
    private final double[] firstPass;
    private final Deque<Tally> recent = new ArrayDeque<>();
    private long recentBytes;

    /** Its component names are part of the checkpoint format. */
    record Saved(Task task, Tally running, Tally firstPass, List<Tally> recent) {}

    Quality(Task task, int window) {
        this.task = task;
        this.window = window;
        running = task.empty();
        firstPass = task.empty();
    }

    Quality(Saved saved, int window) {
        this(saved.task, window);
        saved.running.addTo(running);
        saved.firstPass.addTo(firstPass);
        saved.recent.forEach(this::remember);
    }

    void addNew(Tally batch) {
        batch.addTo(firstPass);
    }

    void addStep(List<Tally> batches) {
        Tally step = batches.size() == 1 ? batches.get(0) : Tally.of(sum(batches));
        step.addTo(running);
        remember(step);
    }

    private void remember(Tally step) {
        recent.add(step);
        recentBytes += step.bytes();
        while (recent.size() > window || recentBytes > RECENT_BYTES) {
            recentBytes -= recent.remove().bytes();
        }
    }

    Map<String, Double> running() {
        return task.metrics(running);
    }

    Map<String, Double> firstPass() {
        return task.metrics(firstPass);
    }

    /** Returns what gives the metrics of the steps that are recent now. */
    Supplier<Map<String, Double>> recent() {
        List<Tally> steps = List.copyOf(recent);
        return () -> task.metrics(sum(steps));
    }

    private double[] sum(List<Tally> tallies) {
        double[] sum = task.empty();
        tallies.forEach(tally -> tally.addTo(sum));
        return sum;
    }

    Saved save() {
        return new Saved(task, Tally.of(running), Tally.of(firstPass), List.copyOf(recent));
    }
}
