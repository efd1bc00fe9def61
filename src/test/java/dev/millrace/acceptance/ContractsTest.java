package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.Emitter;
import dev.millrace.spi.RecordFormat;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.StreamSource;
import dev.millrace.testkit.RecordFormatContract;
import dev.millrace.testkit.SourceContract;
import dev.millrace.testkit.StepContract;
import dev.millrace.vision.TarShards;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Millrace's own sources pass the contracts that users' must, and the contracts fail what they should. */
class ContractsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"csv", "declared csv", "csv.gz", "jsonl", "parquet"})
    void files(String kind) throws IOException {
        for (int file = 0; file < 3; file++) {
            Path path = folder.resolve(file + "." + kind.replace("declared ", ""));
            String padding = "x".repeat(700);
            String text = kind.equals("jsonl")
                    ? Pipelines.lines(file * 15, file * 15 + 15, "{\"id\":%d,\"note\":\"" + padding + "\"}")
                            + (file == 1 ? "{broken\n" : "")
                    : "id,note\n" + Pipelines.lines(file * 15, file * 15 + 15, "%d," + padding)
                            + (file == 1 ? "1,2,3\n" : "");
            if (kind.equals("parquet")) {
                Pipelines.writeParquet(path, file * 15L, file * 15L + 15);
                continue;
            }
            try (OutputStream out = kind.endsWith("gz")
                    ? new GZIPOutputStream(Files.newOutputStream(path))
                    : Files.newOutputStream(path)) {
                out.write(text.getBytes(UTF_8));
            }
        }
        FileSource.Builder source = FileSource.of(folder);
        if (kind.startsWith("declared")) {
            source.schema(Schema.of("id", ColumnType.INT64));
        }

        assertThat(SourceContract.check(source.build(), kind.equals("parquet") ? 0 : 1))
                .map(row -> row.getLong("id"))
                .isEqualTo(Topics.range(0, 45));
    }

    @Test
    void tarShards() throws Exception {
        List<Path> shards = new ArrayList<>();
        for (int shard = 0; shard < 3; shard++) {
            shards.add(folder.resolve(shard + ".tar"));
            FileOrderTest.writeShard(shards.get(shard), shard * 20L, shard * 20L + 20);
        }
        for (TarShards source :
                List.of(TarShards.of(shards, "cls"), TarShards.of(shards, "cls").dealingRows())) {
            assertThat(SourceContract.check(source, 0))
                    .map(row -> (Long) row.get("cls"))
                    .isEqualTo(Topics.range(0, 60));
        }
    }

    @Test
    void kafka() {
        String topic = Topics.create(3, 9);
        BROKER.produce(topic, List.of("{broken".getBytes(UTF_8)));
        Topics.append(topic, 9, 12);

        assertThat(SourceContract.check(
                        KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd().json(Topics.Event.class), 1))
                .map(Topics.Event::id)
                .containsExactlyInAnyOrderElementsOf(Topics.range(0, 12));
    }

    @Test
    void aSourceThatMisnumbersItsRowsWhenItSeeks_fails() {
        SplitSource<Long> wrong = new SplitSource<>() {
            @Override
            public List<SplitInfo> splits() {
                return List.of(SplitInfo.named("numbers").withRows(10));
            }

            @Override
            public SplitReader<Long> open(SplitInfo split, long from, long to) {
                return new ArrayDeque<>(List.of(Block.of(from, Topics.range(0, 10 - from))))::poll;
            }
        };
        assertThatThrownBy(() -> SourceContract.check(StreamSource.of(wrong), 0))
                .hasMessageContaining("Resuming after 1 rows");
    }

    @Test
    void aSourceThatClaimsTooFewRows_fails() {
        SplitSource<Long> wrong = new SplitSource<>() {
            @Override
            public List<SplitInfo> splits() {
                return List.of(SplitInfo.named("numbers").withRows(10));
            }

            @Override
            public SplitReader<Long> open(SplitInfo split, long from, long to) {
                return new ArrayDeque<>(List.of(Block.of(from, Topics.range(from, Math.min(to, 12)))))::poll;
            }
        };
        assertThatThrownBy(() -> SourceContract.check(StreamSource.of(wrong), 0))
                .hasMessageContaining("more than the 10 rows");
    }

    @Test
    void aStepThatForgetsToSave_fails() throws Exception {
        class Counting implements StatefulStep<String, Integer> {
            int seen;

            @Override
            public void accept(String row, Emitter<Integer> out) {
                out.emit(seen++);
            }

            @Override
            public byte[] save() {
                return new byte[0];
            }

            @Override
            public void restore(byte[] state) {}
        }
        assertThatThrownBy(() -> StepContract.check(Counting::new, List.of("a", "b")))
                .hasMessageContaining("restored after 1 rows");
        assertThat(StepContract.check(
                        Packing.Step::new,
                        LongStream.range(0, 4).mapToObj(Packing::tokensOf).toList()))
                .hasSize(3);
    }

    @Test
    void aFormatThatKeepsHalfOfABadRecord_fails() {
        RecordFormat<Byte> hasty = maxRecords -> new RecordFormat.Decoder<>() {
            final List<Byte> rows = new ArrayList<>();

            @Override
            public void add(ByteBuffer value) {
                rows.add(value.get());
                value.get();
            }

            @Override
            public List<Byte> rows() {
                return rows;
            }
        };
        assertThatThrownBy(() -> RecordFormatContract.check(hasty, List.of(new byte[] {1, 2}), List.of(new byte[] {3})))
                .hasMessageContaining("with the bad values");
    }
}
