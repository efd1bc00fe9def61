package dev.millrace.notebook;

import dev.millrace.gpu.TrainingProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A plot of the recent loss and metrics by step, which redraws itself a few times a second. Give it to {@code onStep}. */
public final class TrainingPlot implements Consumer<TrainingProgress> {
    private static final long INTERVAL_NANOS = 300_000_000;
    private static final int MAX_POINTS = 400;
    private static final int MAX_MARKS = 20;
    private static final int WIDTH = 420;
    private static final int HEIGHT = 210;
    private static final int LEFT = 52;
    private static final int TOP = 26;
    private static final int PLOT_WIDTH = WIDTH - LEFT - 22;
    private static final int PLOT_HEIGHT = HEIGHT - TOP - 36;

    /** Built-in metrics that say little which the other panels do not. */
    private static final Set<String> LEFT_OUT =
            Set.of("accuracy", "baselineAccuracy", "logLoss", "precision", "recall", "calibration", "rmse", "r2");

    private record Mark(long step, String event) {}

    private final Consumer<String> show;
    private final List<Mark> marks = new ArrayList<>();
    private final List<TrainingProgress> points = new ArrayList<>();
    private @Nullable TrainingProgress last;
    private long stride = 1;
    private long forgotten;
    private long drawn = System.nanoTime();

    TrainingPlot(Consumer<String> show) {
        this.show = show;
    }

    @Override
    public synchronized void accept(TrainingProgress progress) {
        last = progress;
        if (progress.steps() % stride == 0) {
            points.add(progress);
        }
        if (points.size() > MAX_POINTS) {
            stride *= 2;
            points.removeIf(point -> point.steps() % stride != 0);
        }
        if (progress.isLast() || System.nanoTime() - drawn > INTERVAL_NANOS) {
            show.accept(toHtml());
            drawn = System.nanoTime();
        }
    }

    /** Notes an event at the latest step, such as a drift. It gets a numbered line in each panel, and its text below. Any thread may call it. */
    public synchronized void mark(String event) {
        marks.add(new Mark(last == null ? 0 : last.steps(), event));
        if (marks.size() > MAX_MARKS) {
            marks.remove(0);
            forgotten++;
        }
        show.accept(toHtml());
    }

    /** Returns the plot as it is now, for use outside a notebook. */
    public synchronized String toHtml() {
        TrainingProgress now = last;
        return now == null
                ? "Waiting for the first step"
                : now.recent().keySet().stream()
                                .filter(name -> !LEFT_OUT.contains(name))
                                .filter(name -> !(name.equals("Accuracy")
                                        && now.recent().containsKey("auc")))
                                .sorted(Comparator.comparing(name -> !name.equals("loss")))
                                .map(name -> panel(name, now))
                                .collect(Collectors.joining())
                        + legend();
    }

    private String legend() {
        return IntStream.range(0, marks.size())
                .mapToObj(i -> format(
                        "<b>%d</b> step %,d: %s",
                        forgotten + i + 1,
                        marks.get(i).step(),
                        Html.escape(marks.get(i).event())))
                .collect(Collectors.joining("<br>", "<p>", "</p>"));
    }

    private String panel(String metric, TrainingProgress now) {
        List<TrainingProgress> line = Stream.concat(points.stream(), Stream.of(now))
                .filter(point -> Double.isFinite(value(point, metric)))
                .toList();
        DoubleSummaryStatistics range =
                line.stream().mapToDouble(point -> value(point, metric)).summaryStatistics();
        double low = Math.min(0, range.getMin());
        double high = metric.equals("Accuracy") || metric.equals("auc") ? 1 : Math.max(range.getMax(), low + 1e-9);
        long first = line.isEmpty() ? 0 : line.get(0).steps();
        StringBuilder svg = new StringBuilder(format(
                "<svg width='%d' height='%d' style='vertical-align:top' font-family='sans-serif' font-size='12' fill='currentColor'>",
                WIDTH, HEIGHT));
        svg.append(format(
                "<text x='%d' y='14' font-weight='bold'>%s %.3f</text>",
                LEFT, Html.escape(metric), value(now, metric)));
        for (int tick = 0; tick <= 4; tick++) {
            double y = TOP + PLOT_HEIGHT * (1 - tick / 4.0);
            svg.append(format(
                    "<path d='M%d %.1fh%d' stroke='#8884'/><text x='%d' y='%.1f' text-anchor='end'>%.2f</text>",
                    LEFT, y, PLOT_WIDTH, LEFT - 6, y + 4, low + (high - low) * tick / 4));
        }
        svg.append(format(
                "<text x='%d' y='%d'>step %,d</text><text x='%d' y='%2$d' text-anchor='end'>%,d</text>",
                LEFT, HEIGHT - 18, first, LEFT + PLOT_WIDTH, now.steps()));
        for (int i = 0; i < marks.size(); i++) {
            double x = xOf(Math.max(first, marks.get(i).step()), first, now);
            svg.append(format(
                    "<path d='M%.1f %dv%d' stroke='#c8642a' stroke-dasharray='3'/><text x='%.1f' y='%d' fill='#c8642a'>%d</text>",
                    x, TOP, PLOT_HEIGHT, x + 3, TOP + PLOT_HEIGHT - 3 - 12 * (i % 2), forgotten + i + 1));
        }
        return svg
                + line.stream()
                        .map(point -> format(
                                "%.1f,%.1f",
                                xOf(point.steps(), first, now),
                                TOP + PLOT_HEIGHT * (high - value(point, metric)) / (high - low)))
                        .collect(Collectors.joining(
                                " ",
                                "<polyline fill='none' stroke='#2a78c8' stroke-width='1.6' points='",
                                "'/></svg>"));
    }

    private static double xOf(long step, long first, TrainingProgress now) {
        return LEFT + (double) PLOT_WIDTH * (step - first) / Math.max(1, now.steps() - first);
    }

    private static double value(TrainingProgress progress, String metric) {
        return progress.recent().getOrDefault(metric, Double.NaN);
    }

    private static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
