package dev.millrace.rows.internal.collate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlansTest {
    private final Collator collator = Collator.standard();

    private static Map<String, Object> row(Object... keysAndValues) {
        Map<String, Object> row = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            row.put((String) keysAndValues[i], keysAndValues[i + 1]);
        }
        return row;
    }

    private int plansAfter(Object... rows) {
        assertThat(collator.toRows(List.of(rows))).hasSize(rows.length);
        return collator.plans();
    }

    @Test
    void oneStructure_hasOnePlan() {
        record Typed(int a) {}
        assertThat(plansAfter(
                        row("a", 1, "b", List.of()), row("a", 2L, "b", new ArrayList<>()), row("a", null, "b", null)))
                .isEqualTo(1);
        assertThat(plansAfter(new Typed(1), new Typed(2))).isEqualTo(2);
        assertThat(plansAfter(new Typed(3), row("a", 1, "b", List.of()))).isEqualTo(2);
    }

    @Test
    void theSameKeysInAnotherOrder_orRemovedAndPutBack_needNoPlan() {
        Map<String, Object> row = row("a", 1, "b", 2);
        assertThat(plansAfter(row, row("b", 3, "a", 4))).isEqualTo(1);
        row.put("a", row.remove("a"));

        assertThat(collator.toRows(List.of(row, row("a", 5, "b", 6))))
                .map(Row::toString)
                .containsExactly("{a=1, b=2}", "{a=5, b=6}");
        assertThat(collator.plans()).isEqualTo(1);
    }

    @Test
    void eachChange_causesExactlyOne_andAnEarlierStructureNone() {
        List<Map<String, Object>> structures = List.of(
                row("a", 1, "b", 2),
                row("a", 1, "b", 2, "c", 3), // added
                row("a", 1), // removed
                row("z", 1), // replaced
                row("z", "text"), // type
                row("z", new float[2]),
                row("z", new float[2][2])); // rank
        for (int i = 0; i < structures.size(); i++) {
            assertThat(plansAfter(structures.get(i), structures.get(i))).isEqualTo(i + 1);
        }
        assertThat(plansAfter(structures.toArray())).isEqualTo(7);
        assertThat(plansAfter(row("z", new float[9]), row("z", Tensor.of(new float[3][1]))))
                .isEqualTo(7);
    }

    @Test
    void aChangeInANestedMap_causesOneToo() {
        int before = plansAfter(row("in", row("a", 1)));
        assertThat(plansAfter(row("in", row("a", 1, "b", 2)))).isEqualTo(before + 1);
    }

    @Test
    void theLog_namesTheGuardThatFailed() {
        PrintStream before = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            plansAfter(row("a", 1), row("b", 1), row("b", new int[1]), row("b", new int[1][1]));
        } finally {
            System.setErr(before);
        }
        assertThat(log.toString(UTF_8))
                .containsSubsequence(
                        "keys: added [b], removed [a]",
                        "type of \"b\": int64 became int32 array of rank 1",
                        "int32 array of rank 1 became int32 array of rank 2");
    }

    @Test
    void pastTheBound_resultsAreTheSame() {
        List<Map<String, Object>> rows = IntStream.range(0, 3 * Collator.MAX_PLANS)
                .mapToObj(i -> row("k" + i % 100, i, "shared", i % 2 == 0 ? i : null))
                .toList();
        Rows all = collator.toRows(rows);

        assertThat(collator.plans()).isEqualTo(Collator.MAX_PLANS);
        List<Map<String, Object>> uncached = rows.subList(80, 100);
        assertThat(collator.toRows(uncached)).isEqualTo(Collator.standard().toRows(uncached));
        assertThat(all.get(190).getLong("k90")).isEqualTo(190);
        assertThat(all.column("k90").missingCount()).isEqualTo(rows.size() - 2);
    }
}
