package dev.millrace.notebook;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.features.FeaturePlan;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Rows;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HtmlTest {
    @Test
    void dataAndNames_stayText() {
        String attack = "<script>\"&";
        DataLoader loader = DataLoader.from(
                        Dataset.of(List.of(Map.of(attack, attack, "y", attack), Map.of(attack, "", "y", "b"))))
                .build();
        StringBuilder plotted = new StringBuilder();
        TrainingPlot plot = new TrainingPlot(plotted::append);
        plot.mark(attack);
        try (TableModel model = TableModel.create(loader.fit(FeaturePlan.predicting("y")))) {
            model.trainer().onStep(plot).fit(loader, 2);
        }

        assertThat(Stream.of(
                        Html.of(Notebook.peek(loader)),
                        Html.of(loader.fit(FeaturePlan.predicting("y"))),
                        plotted.toString()))
                .allSatisfy(html ->
                        assertThat(html).contains("&lt;script&gt;&quot;&amp;").doesNotContain("<script"));
    }

    @Test
    void aWideTable_saysHowManyColumnsItHides() {
        Rows wide =
                Rows.of(IntStream.range(0, 1500).boxed().collect(Collectors.toMap(i -> "c" + i, i -> new int[] {i})));

        assertThat(Html.of(wide)).contains("1 row, 1,500 columns (60 shown, 1,440 hidden)");
        assertThat(Html.of(Rows.of(Map.of("x", new int[2])))).contains("2 rows, 1 column</b>");
    }

    @Test
    void aProfile_listsWhateverItCanNameAsTheSlowest() {
        List<Map<String, Integer>> rows = List.of(Map.of("x", 1), Map.of("x", 2));
        for (var builder : List.of(DataLoader.from(Dataset.of(rows)), DataLoader.from(StreamSource.of(rows)))) {
            Run run = Notebook.profile(
                    builder.map(row -> row).filter(row -> true).shuffle(1).build(), 5);

            assertThat(Html.of(run))
                    .contains(
                            "2 rows in 1 batch,",
                            ">source</td>",
                            ">" + run.stats().slowestStage() + "</td>")
                    .contains(run.stats().busy().keySet().stream()
                            .map(task -> ">" + task + "</td>")
                            .toList());
        }
    }
}
