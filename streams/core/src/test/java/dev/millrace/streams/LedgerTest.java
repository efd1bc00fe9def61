package dev.millrace.streams;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.rows.Origins;
import dev.millrace.spi.Block;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledJson;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.sources.Decoding;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private static final TrackedSplit SPLIT = TrackedSplit.whole("test", "row ", 0);

    private final Ledger ledger = new Ledger();

    /** One row at the end, after offsets that have none. */
    private static Chunk<String> span(long from, long to) {
        Decoding<String> decoding = new Decoding<>(false, record -> record);
        decoding.add(SPLIT, from, to, null, Block.of(to - 1, List.of("row")));
        return decoding.chunk();
    }

    private static String json(Settled settled) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        SettledJson.write(settled, json);
        return json.toString();
    }

    private static SourceLedger stored(SourceLedger view) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        SettledJson.write(view.settled(), json);
        return SourceLedger.of(SettledJson.read(json, false));
    }

    @Property(seed = "3", tries = 100)
    void readingResumes_atTheFirstOffsetThatIsNotSettled(@ForAll long seed) {
        Random random = new Random(seed);
        long[] widths = {1, 1, 1, 2, 70, 65_536, 5_000_000_000L};
        long[] bounds = new long[41];
        for (int i = 1; i < bounds.length; i++) {
            bounds[i] = bounds[i - 1] + widths[random.nextInt(widths.length)];
        }
        Ledger own = new Ledger();
        BitSet settled = new BitSet();
        for (int step = 0; step < 200; step++) {
            int i = random.nextInt(40);
            SourceLedger before = own.view().copy();
            boolean was = settled.get(i);
            own.settle(span(bounds[i], bounds[i + 1]));
            settled.set(i);
            SourceLedger checked =
                    step % 3 == 0 ? own.view() : step % 3 == 1 ? own.view().copy() : stored(own.view());
            int other = random.nextInt(40);

            assertThat(before.needless(SPLIT).contains(bounds[i])).isEqualTo(was);
            assertThat(checked.resumeOffset(SPLIT)).isEqualTo(bounds[settled.nextClearBit(0)]);
            assertThat(checked.needless(SPLIT).contains(bounds[other])).isEqualTo(settled.get(other));
            assertThat(checked.needless(SPLIT).nextPresent(bounds[settled.length()]))
                    .isEqualTo(Long.MAX_VALUE);
            assertThat(checked.needless(SPLIT).contains(bounds[settled.length()] - 1))
                    .isTrue();
        }
    }

    @Property(seed = "4", tries = 10)
    void manyPlacesInOneSplit_stayExactAndSmall_inAnyOrder(@ForAll long seed) {
        Random random = new Random(seed);
        List<long[]> runs = new ArrayList<>();
        BitSet expected = new BitSet();
        for (int place = 0; place < 100; place++) {
            int from = 1 + place * 20_000 + random.nextInt(5000);
            int to = from + random.nextInt(15_000);
            runs.add(LongStream.range(from, to).toArray());
            expected.set(from, to);
        }
        Ledger forwards = new Ledger();
        Ledger backwards = new Ledger();
        for (int i = 0; i < runs.size(); i++) {
            forwards.view().settled().add(Origins.of(SPLIT, runs.get(i)), Skipped.NONE);
            backwards.view().settled().add(Origins.of(SPLIT, runs.get(runs.size() - 1 - i)), Skipped.NONE);
        }
        BitSet found = new BitSet();
        forwards.view().needless(SPLIT).forEachRun(0, Long.MAX_VALUE, (from, to) -> found.set((int) from, (int) to));

        assertThat(found.equals(expected)).isTrue();
        assertThat(forwards.view().unsettledBelow(SPLIT, 3_000_000)).isEqualTo(3_000_000 - expected.cardinality());
        assertThat(json(forwards.view().settled()))
                .isEqualTo(json(backwards.view().settled()))
                .hasSizeLessThan(2500);
    }

    @Test
    void begin_yieldsToAPositionThatIsKnown() {
        assertThat(ledger.view().begin(SPLIT, 0)).isZero();
        assertThat(ledger.view().begin(SPLIT, 100)).isZero();
        assertThat(new Ledger().view().begin(SPLIT, 100)).isEqualTo(100);
    }

    @Property(tries = 200, seed = "1")
    void afterARewind_rowsOfTheOldLogSettleNothingFromThere(
            @ForAll @LongRange(max = 200_000) long settled, @ForAll @LongRange(max = 200_000) long diverged) {
        Ledger own = new Ledger();
        SourceLedger view = own.view();
        view.begin(SPLIT, settled);
        own.settle(Chunk.of(List.of("ahead"), Origins.of(SPLIT, 300_000)));
        view.rewind(SPLIT, diverged);
        own.settle(Chunk.of(List.of("late"), Origins.of(SPLIT, diverged)));

        assertThat(view.resumeOffset(SPLIT)).isEqualTo(Math.min(settled, diverged));
        assertThat(view.needless(SPLIT).nextPresent(diverged)).isEqualTo(Long.MAX_VALUE);

        own.settle(Chunk.of(List.of("new"), Origins.of(view.current(SPLIT), diverged)));
        assertThat(stored(view).needless(SPLIT).contains(diverged)).isTrue();
    }
}
