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
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Millrace's objects as HTML. Every text passes through {@link #escape}. */
public final class Html {
    /** The classes that {@link #of} shows. */
    public static final List<Class<?>> TYPES = List.of(
            Rows.class,
            Batch.class,
            DeviceBatch.class,
            DataLoader.class,
            Run.class,
            Features.class,
            ContactSheet.class);

    private static final int ROWS = 8;
    private static final int COLUMNS = 60;
    private static final int CELL_WIDTH = 32;

    private Html() {}

    public static String of(Object value) {
        if (value instanceof ContactSheet sheet) {
            return "<img alt=\"A contact sheet\" src=\"data:image/png;base64,"
                    + Base64.getEncoder().encodeToString(sheet.toPng()) + "\">";
        }
        if (value instanceof DeviceBatch batch) {
            return of(batch.rows());
        }
        if (value instanceof Features features) {
            return table(
                    features.width() + " features",
                    List.of("column", "becomes"),
                    features.describe().entrySet().stream().map(choice -> List.of(choice.getKey(), choice.getValue())));
        }
        if (value instanceof DataLoader loader) {
            Length length = loader.length();
            String batches = length.isExact()
                    ? length.count() + " batches"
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
        List<String> header = Stream.concat(
                        Stream.of("column", "type", "shape", "missing"),
                        IntStream.range(0, shown)
                                .mapToObj(row -> "#" + rows.origins().offset(row)))
                .toList();
        return table(
                rows.size() + " rows, " + rows.schema().size() + " columns",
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

    private static String run(Run run) {
        LoaderStats stats = run.stats();
        String caption = String.format(
                Locale.ROOT,
                "%,d rows in %,d batches, %,.0f rows/s; waited %,d ms; slowest: %s",
                stats.rows(),
                stats.batches(),
                stats.rowsPerSecond(),
                stats.waited().toMillis(),
                stats.slowestStage());
        return table(
                caption,
                List.of("stage", "settings", "busy"),
                run.stages().stream()
                        .map(stage -> List.of(
                                stage.name(),
                                stage.detail(),
                                stats.busy().entrySet().stream()
                                        .filter(task -> List.of(task.getKey().split(", ", -1))
                                                .contains(stage.name()))
                                        .map(task -> task.getValue().toMillis() + " ms"
                                                + (task.getKey().equals(stage.name()) ? "" : " for " + task.getKey()))
                                        .findFirst()
                                        .orElse(""))));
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
