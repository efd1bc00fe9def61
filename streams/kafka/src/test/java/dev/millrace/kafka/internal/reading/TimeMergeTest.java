package dev.millrace.kafka.internal.reading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.kafka.internal.formats.PollFormat;
import dev.millrace.rows.Origin;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.internal.ledger.OffsetSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;

class TimeMergeTest {
    private static ConsumerRecord<byte[], ByteBuffer> record(int partition, long offset, long time) {
        return new ConsumerRecord<>(
                "t",
                partition,
                offset,
                time,
                TimestampType.CREATE_TIME,
                0,
                1,
                null,
                ByteBuffer.allocate(1),
                new RecordHeaders(),
                Optional.of(3));
    }

    private static PartitionRange whole(int partition) {
        TopicPartition id = new TopicPartition("t", partition);
        return new PartitionRange(id, Partition.splitOf(id, "id", partition), 0, Long.MAX_VALUE, null);
    }

    private static Chunk<Long> times(Poll poll) {
        return poll.decode(
                PollFormat.byRecord(ConsumerRecord::timestamp),
                RowUse.WHOLE,
                split -> new OffsetSet(),
                false,
                new LongAdder());
    }

    @Property(tries = 200, seed = "1")
    void howeverTheFetchesCome_everyRecordLeavesOnceInOrderOfTime(
            @ForAll long seed, @ForAll @IntRange(min = 1, max = 9) int partitions) {
        Random random = new Random(seed);
        List<List<ConsumerRecord<byte[], ByteBuffer>>> logs = new ArrayList<>();
        long[] ends = new long[partitions];
        Lanes lanes = new Lanes(id -> ends[id.partition()], 8, 1 + random.nextInt(20), 1 + random.nextInt(20));
        for (int partition = 0; partition < partitions; partition++) {
            logs.add(new ArrayList<>());
            for (long left = random.nextInt(40), time = 0; left > 0; left--, time += random.nextInt(3)) {
                ends[partition] += random.nextInt(3);
                logs.get(partition).add(record(partition, ends[partition]++, time));
            }
            ends[partition] += random.nextInt(2); // A transaction's marker.
            lanes.open(whole(partition));
        }

        Ledger ledger = new Ledger();
        List<Long> times = new ArrayList<>();
        List<Origin> origins = new ArrayList<>();
        while (lanes.all().stream()
                .anyMatch(lane -> lane.range.start() < ends[lane.range.id().partition()])) {
            if (lanes.isReady()) {
                Chunk<Long> chunk = times(lanes.take());
                times.addAll(chunk.values());
                origins.addAll(chunk.origins());
                ledger.settle(chunk);
                continue;
            }
            Lane lane = lanes.all().get(random.nextInt(partitions));
            int partition = lane.range.id().partition();
            long next = Math.min(ends[partition], lane.fetched + random.nextInt(9));
            if (lanes.wanted().contains(lane.range.id())) {
                lane.add(
                        logs.get(partition).stream()
                                .filter(record -> record.offset() >= lane.fetched && record.offset() < next)
                                .toList(),
                        next);
            }
        }

        assertThat(times).isSorted();
        assertThat(origins)
                .doesNotHaveDuplicates()
                .hasSize(logs.stream().mapToInt(List::size).sum());
        assertThat(IntStream.range(0, partitions)
                        .mapToLong(partition ->
                                ledger.view().resumeOffset(whole(partition).split()))
                        .toArray())
                .isEqualTo(ends);
    }

    @Test
    void aRecordDatedFarAhead_holdsNothingBack_andNeitherDoesASilentPartitionForLong() {
        Lanes lanes = new Lanes(id -> 9, 4, 100, 100);
        lanes.open(whole(0)).add(List.of(record(0, 0, 9999), record(0, 1, 2), record(0, 8, 3)), 9);
        lanes.open(whole(1)).add(List.of(record(1, 0, 1), record(1, 8, 4)), 9);
        lanes.open(whole(2));
        assertThat(lanes.isReady()).isFalse();

        lanes.waited(lanes.wanted(), 3_000_000_000L);

        assertThat(lanes.isReady()).isTrue();
        assertThat(times(lanes.take()).values()).containsExactly(1L, 9999L, 2L, 3L, 4L);
    }

    @Property(tries = 100, seed = "1")
    void aMark_comesBackFromItsOwnCommitOnly(
            @ForAll @LongRange(max = 1L << 59) long offset,
            @ForAll @LongRange(min = -1) long time,
            @ForAll String other) {
        LogMark mark = LogMark.of(record(0, offset, time), offset / 2, time);

        assertThat(LogMark.in(LogMark.commit(offset, mark))).isEqualTo(mark);
        assertThat(LogMark.in(new OffsetAndMetadata(
                        offset + 1, LogMark.commit(offset, mark).metadata())))
                .isNull();
        assertThat(LogMark.in(new OffsetAndMetadata(offset, other))).isNull();
    }

    @Test
    void aLateRecordAtTheEndOfAFetch_doesNotPullItsPartitionAhead() {
        Lanes lanes = new Lanes(id -> 20, 40, 100, 100);
        for (int partition : List.of(0, 1)) {
            lanes.open(whole(partition))
                    .add(
                            LongStream.range(0, 20)
                                    .mapToObj(at -> record(partition, at, partition == 1 && at == 19 ? 0 : 100 + at))
                                    .toList(),
                            20);
        }

        assertThat(times(lanes.take()).values().subList(0, 6)).containsExactly(100L, 100L, 101L, 101L, 102L, 102L);
    }

    @Test
    void aFewLargeRecords_fillALane() {
        Lanes lanes = new Lanes(id -> 9999, 4096, 2, 4096);
        lanes.open(whole(0)).add(List.of(record(0, 0, 1), record(0, 1, 2)), 2);

        assertThat(lanes.wanted()).isEmpty();
        assertThat(lanes.isReady()).isTrue();
    }
}
