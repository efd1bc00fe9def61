package dev.millrace.rows.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TextStorageTest {
    private static TextStorage texts(List<String> values) {
        TextAppender texts = new TextAppender(0);
        values.forEach(value -> {
            if (value == null) {
                texts.addMissing(1);
            } else {
                texts.add(value.getBytes(UTF_8), 0, value.getBytes(UTF_8).length);
            }
        });
        return texts.texts();
    }

    @Property(seed = "1", tries = 300)
    void rowsOfAnyStorages_keepTheirValuesAndWeights(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> distinct = List.of("", "é台😀", "seventeen letters", "é".repeat(random.nextInt(40)));
        int[] codes = random.ints(9, -1, distinct.size()).toArray();
        List<String> values = Arrays.stream(codes)
                .mapToObj(code -> code < 0 ? null : distinct.get(code))
                .toList();
        List<Rows> tables = Stream.of(
                        texts(values),
                        new CodedStorage(new TextDictionary(texts(distinct)), codes, true),
                        new ObjectStorage(ColumnType.STRING, values.toArray()))
                .map(storage -> StructStorage.of(Map.of("a", storage), codes.length, new BitSet())
                        .rows(Origins.range(Split.INDEXED, 0, codes.length)))
                .toList();
        int[] picks = random.ints(1 + random.nextInt(6), 0, 3 * codes.length).toArray();

        Rows picked = Rows.concat(tables).select(picks);

        assertThat(picked.compact().column("a").toList())
                .isEqualTo(Arrays.stream(picks)
                        .mapToObj(pick -> values.get(pick % codes.length))
                        .toList());
        assertThat(picked.compact().bytes(0, picks.length)).isEqualTo(picked.bytes(0, picks.length));
        assertThat(tables)
                .map(table -> table.bytes(1, 7))
                .containsOnly(tables.get(0).bytes(1, 7));
    }

    @Test
    void aLongStringOfADictionary_isNotCopiedForEachRow() {
        Appender joined = Appender.of(ColumnType.STRING, 3);
        joined.add(new CodedStorage(new TextDictionary(texts(List.of("x".repeat(30_000)))), new int[2], false), 0, 2);
        joined.add(texts(List.of("plain")), 0, 1);

        Storage rows = joined.finish();

        assertThat(rows.value(0)).isSameAs(rows.value(1));
        assertThat(rows.value(2)).isEqualTo("plain");
    }
}
