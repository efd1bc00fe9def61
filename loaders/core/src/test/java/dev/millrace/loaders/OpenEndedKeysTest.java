package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpenEndedKeysTest {
    private static Map<String, Object> keys(String prefix, int count) {
        return IntStream.range(0, count).boxed().collect(Collectors.toMap(key -> prefix + key, key -> (Object) 1L));
    }

    private static LoaderBuilder<Map<String, Object>> withOdd(int place, Map<String, Object> odd) {
        return DataLoader.from(StreamSource.of(IntStream.range(0, 600)
                .mapToObj(row -> row == place ? odd : keys("x", 1))
                .toList()));
    }

    @ParameterizedTest
    @CsvSource({"0, 32, false", "300, 1, false", "300, 32, true", "599, 256, true"})
    void aRecordWithKeysOfItsOwn_isOneBadRecord_andLeavesNoTrace(int place, int batchSize, boolean shuffled) {
        List<Map<String, Object>> eachItsOwn = IntStream.range(0, 5000)
                .mapToObj(item -> keys("k" + item + "-", 1))
                .toList();
        for (Map<String, Object> odd : List.of(
                keys("k", 60_000),
                Map.<String, Object>of("in", keys("k", 5000)),
                Map.<String, Object>of("list", eachItsOwn))) {
            List<Long> bad = new CopyOnWriteArrayList<>();
            var loader = withOdd(place, odd)
                    .batchSize(batchSize)
                    .badRecords(
                            BadRecords.handle(record -> bad.add(record.origin().offset())));
            List<Batch> batches = Drain.batches(shuffled ? loader.shuffle(1) : loader);

            assertThat(bad).containsExactly((long) place);
            assertThat(Drain.flat(batches, "x0")).hasSize(599);
            assertThat(batches)
                    .allSatisfy(batch -> assertThat(batch.schema().names()).containsExactly("x0"));
        }
    }

    @Test
    void rowsThatAllHaveManyKeys_areGood() {
        assertThat(Drain.batches(DataLoader.from(StreamSource.of(Collections.nCopies(3, keys("k", 20_000))))
                        .batchSize(2)))
                .map(Batch::size)
                .containsExactly(2, 1);
    }

    @Test
    void keysThatKeepComing_endInAnErrorThatNamesTheWayOn() {
        var rows = StreamSource.of(IntStream.range(0, 120)
                .mapToObj(row -> Map.of("tags", keys(row + "-", 100)))
                .toList());

        assertThatThrownBy(() -> Drain.batches(DataLoader.from(rows).batchSize(4)))
                .hasMessageContainingAll("stream row 104", "10000", "OBJECT");
        assertThat(Drain.flat(Drain.batches(DataLoader.from(rows).columnType("tags", ColumnType.OBJECT)), "tags"))
                .hasSize(120);
    }
}
