package dev.millrace.notebook;

import dev.millrace.features.Features;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderStats;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Column;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Length;
import dev.millrace.vision.ContactSheet;
import java.time.Duration;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Millrace's objects as HTML. Every text passes through {@link #escape}. */
final class Html {
    /** The classes that {@link #of} shows. */
    static final List<Class<?>> TYPES = List.of(
            Rows.class,
            Batch.class,
            DeviceBatch.class,
            DataLoader.class,
            Run.class,
            Features.class,
            ContactSheet.class);

    private static final String SOURCE = "source";
    private static final int ROWS = 8;
    private static final int COLUMNS = 60;
    private static final int CELL_WIDTH = 32;

    private Html() {}

    static String of(Object value) {
        if (value instanceof ContactSheet sheet) {
            return "<img alt=\"A contact sheet\" src=\"data:image/png;base64,"
                    + Base64.getEncoder().encodeToString(sheet.toPng()) + "\">";
        }
        if (value instanceof DeviceBatch batch) {
            return of(batch.rows());
        }
        if (value instanceof Features features) {
            return table(
                    "Features from " + count(features.columns().size(), "column"),
                    List.of("column", "becomes"),
                    features.describe().entrySet().stream().map(choice -> List.of(choice.getKey(), choice.getValue())));
        }
        if (value instanceof DataLoader loader) {
            Length length = loader.length();
            String batches = length.isExact()
                    ? count(length.count(), "batch")
                    : length.isUnbounded() ? "endless" : "length unknown";
            return table(
                    loader.getClass().getSimpleName() + ", " + batches,
                    List.of("stage", "settings"),
                    loader.stages().stream().map(stage -> List.of(stage.name(), stage.detail())));
        }
        return value instanceof Run run ? run(run) : rows(value instanceof Batch batch ? batch.rows() : (Rows) value);
    }

    static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("$", "<span>$</span>");
    }

    /** A line for each column, so that wide tables stay readable. */
    private static String rows(Rows rows) {
        int shown = Math.min(rows.size(), ROWS);
        int columns = rows.schema().size();
        List<String> header = Stream.concat(
                        Stream.of("column", "type", "shape", "missing"),
                        IntStream.range(0, shown)
                                .mapToObj(row -> "#" + rows.origins().offset(row)))
                .toList();
        return table(
                count(rows.size(), "row") + ", " + count(columns, "column")
                        + (columns > COLUMNS
                                ? String.format(Locale.ROOT, " (%d shown, %,d hidden)", COLUMNS, columns - COLUMNS)
                                : ""),
                header,
                rows.schema().names().stream().limit(COLUMNS).map(name -> {
                    Column column = rows.column(name);
                    return Stream.concat(
                                    Stream.of(
                                            name, Cells.type(column), Cells.shape(column), "" + column.missingCount()),
                                    IntStream.range(0, shown)
                                            .mapToObj(row -> Cells.cut(Cells.show(column.get(row)), CELL_WIDTH)))
                            .toList();
                }));
    }

    /** A line for each stage, and for whatever else has taken time, so that the slowest is always among them. */
    private static String run(Run run) {
        LoaderStats stats = run.stats();
        Map<String, String> settings = new LinkedHashMap<>(Map.of(SOURCE, ""));
        run.stages()
                .forEach(stage ->
                        settings.merge(stage.name(), stage.detail(), (first, second) -> first + "; " + second));
        // Decoding describes itself by what it reads.
        settings.put(SOURCE, Objects.requireNonNullElse(settings.replace("decode", ""), ""));
        // Stages that run as one task have one time, under their names joined.
        Stream<String> inOrder = settings.keySet().stream()
                .map(stage -> stats.busy().keySet().stream()
                        .filter(task -> stagesOf(task).contains(stage))
                        .findFirst()
                        .orElse(stage));
        Stream<List<String>> lines = Stream.concat(inOrder, stats.busy().keySet().stream())
                .distinct()
                .map(task -> stage(task, settings, stats));
        String caption = String.format(
                Locale.ROOT,
                "%s in %s, %,.0f rows/s; waited %,d ms; slowest: %s",
                count(stats.rows(), "row"),
                count(stats.batches(), "batch"),
                stats.rowsPerSecond(),
                stats.waited().toMillis(),
                stats.slowestStage());
        return table(caption, List.of("stage", "settings", "busy"), lines);
    }

    private static List<String> stagesOf(String task) {
        return List.of(task.split(", ", -1));
    }

    private static List<String> stage(String task, Map<String, String> settings, LoaderStats stats) {
        Duration busy = stats.busy().get(task);
        return List.of(
                task,
                stagesOf(task).stream()
                        .map(name -> settings.getOrDefault(name, ""))
                        .filter(detail -> !detail.isEmpty())
                        .collect(Collectors.joining("; ")),
                busy == null ? "" : busy.toMillis() + " ms");
    }

    private static String count(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : noun.endsWith("ch") ? "es" : "s");
    }

    private static String table(String caption, List<String> header, Stream<List<String>> lines) {
        return "<p><b>" + escape(caption) + "</b></p><table style=\"table-layout:auto\"><thead>" + line("th", header)
                + "</thead><tbody>" + lines.map(cells -> line("td", cells)).collect(Collectors.joining())
                + "</tbody></table>";
    }

    private static String line(String tag, List<String> cells) {
        return cells.stream()
                .map(cell ->
                        "<" + tag + " style=\"text-align:left;white-space:nowrap\">" + escape(cell) + "</" + tag + ">")
                .collect(Collectors.joining("", "<tr>", "</tr>"));
    }
}
