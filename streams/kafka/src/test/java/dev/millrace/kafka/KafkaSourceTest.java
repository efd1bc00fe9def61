package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import akka.actor.ActorSystem;
import akka.stream.javadsl.Sink;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import dev.millrace.testkit.LocalBroker;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaSourceTest {
    @ParameterizedTest
    @ValueSource(strings = {"enable.auto.commit", "auto.offset.reset", "allow.auto.create.topics", "group.id"})
    void aPropertyThatWouldBreakTheGuarantees_isRefused(String name) {
        assertThatThrownBy(() -> KafkaSource.topic("127.0.0.1:1", "t").property(name, "x"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(name);
    }

    @Test
    void aBinaryLayout_mustBeDense() {
        assertThatThrownBy(() -> KafkaSource.topic("127.0.0.1:1", "t").binary(Schema.of("name", ColumnType.STRING)))
                .hasMessageContaining("all dense, got name: string");
    }

    @Test
    void inAUsersOwnGraph_commitsWhatTheLedgerSettles() {
        ActorSystem system = ActorSystem.create();
        try (LocalBroker broker = LocalBroker.start();
                Workers workers = Workers.start(2)) {
            broker.createTopic("bytes", 1);
            broker.produce(
                    "bytes",
                    IntStream.range(0, 10)
                            .mapToObj(i -> new byte[] {(byte) (250 - i)})
                            .toList());
            var source = KafkaSource.topic(broker.bootstrap(), "bytes")
                    .commitAs("graph")
                    .binary(Schema.of("value", ColumnType.dense(ElementType.UINT8)));
            Ledger ledger = new Ledger();
            try (SourceReader<Row> reader = source.open(SourceContext.of(workers))) {
                Chunk<Row> first = reader.read(0, ledger)
                        .via(Stages.batch(4))
                        .runWith(Sink.head(), system)
                        .toCompletableFuture()
                        .join();
                assertThat(first.rows().column("value").toLongArray()).containsExactly(250, 249, 248, 247);
                ledger.settle(first); // After the stream was cancelled.
            }
            assertThat(broker.committed("graph", "bytes")).containsExactly(entry(0, 4L));
        } finally {
            var unused = system.terminate();
        }
    }
}
