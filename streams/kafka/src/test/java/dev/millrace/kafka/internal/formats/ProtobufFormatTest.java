package dev.millrace.kafka.internal.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.millrace.kafka.internal.protobuf.ProtoText;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.internal.chunks.Parsed;
import dev.millrace.streams.internal.records.ColumnDecoder;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Protobuf's own writer makes the messages, and its own parser the maps that the columns must equal. */
class ProtobufFormatTest {
    private static final String SCALARS =
            "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string Kind google.protobuf.Timestamp google.protobuf.StringValue";

    private static Descriptor type(String syntax) {
        StringBuilder fields = new StringBuilder();
        int number = 1;
        for (String kind : SCALARS.split(" ", -1)) {
            fields.append("%s %s a%d = %d; repeated %s b%d = %d;"
                    .formatted(
                            syntax.equals("proto2") ? "optional" : "",
                            kind,
                            number,
                            number++,
                            kind,
                            number,
                            20 * number++ + 1000));
        }
        return ProtoText.parse("""
    syntax = "%s"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
    message All { enum Kind { A = 0; B = 5; } %s map<int32, string> names = 100; optional Part part = 101; repeated Part parts = 102; oneof either { int32 x = 103; string y = 104; } }
    message Part { optional sint32 n = 1; repeated string tags = 2; }""".formatted(syntax, fields), Map.of())
                .getMessageTypes()
                .get(0);
    }

    private static final List<Descriptor> TYPES = List.of(type("proto2"), type("proto3"));

    private static Message message(Descriptor type, Random random) {
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        for (FieldDescriptor field : type.getFields()) {
            for (int left = random.nextInt(field.isRepeated() ? 3 : 2); left > 0; left--) {
                Object value = switch (field.getJavaType()) {
                    case INT -> field.getName().equals("nanos") ? random.nextInt(1_000_000_000) : random.nextInt();
                    case LONG ->
                        field.getName().equals("seconds")
                                ? (long) random.nextInt()
                                : field.getType().name().matches("UINT64|FIXED64")
                                        ? random.nextLong() >>> 1
                                        : random.nextLong();
                    case FLOAT -> random.nextFloat();
                    case DOUBLE -> random.nextDouble();
                    case BOOLEAN -> random.nextBoolean();
                    case ENUM -> field.getEnumType().getValues().get(random.nextInt(2));
                    case MESSAGE -> message(field.getMessageType(), random);
                    default -> "größe".repeat(random.nextInt(3));
                };
                if (field.isRepeated()) {
                    message.addRepeatedField(field, value);
                } else {
                    message.setField(field, value);
                }
            }
        }
        return message.build();
    }

    @Property(seed = "6", tries = 500)
    void columns_holdWhatTheMapsDo_alsoOfDamagedOrJoinedMessages(@ForAll long seed) {
        Random random = new Random(seed);
        Descriptor type = TYPES.get(random.nextInt(2));
        boolean odd = random.nextBoolean();
        List<byte[]> values = Stream.generate(() -> message(type, random).toByteString())
                .limit(4)
                .map(bytes -> odd && random.nextInt(8) == 0 ? bytes.concat(bytes) : bytes)
                .map(ByteString::toByteArray)
                .toList();
        values.get(1)[random.nextInt(values.get(1).length)] ^= (byte) (odd ? 1 << random.nextInt(8) : 0);

        List<Map<String, Object>> maps = decode(type, values, false);
        Parsed<Map<String, Object>> parsed = (Parsed<Map<String, Object>>) decode(type, values, true);
        Rows expected = Collator.standard().toRows(maps);
        Rows columns = parsed.as(expected.schema(), Schema.empty(), expected.origins());

        assertThat(parsed).isEqualTo(maps);
        if (!odd || columns != null) {
            assertThat(columns).isEqualTo(expected);
        }
    }

    @Test
    void aDecimalAndADate_areOneValueEach_andAMissingImportIsNamed() {
        Descriptor type = ProtoText.parse("""
    syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/type/date.proto";
    message Sale { confluent.type.Decimal price = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "2"}]}]; google.type.Date day = 2; uint64 hash = 3; }""", Map.of()).getMessageTypes().get(0);
        byte[] sale = HexFormat.of().parseHex("0a060a0207cf1802" + "120708e80f1003180e" + "18ffffffffffffffffff01");

        assertThat(decode(type, List.of(sale), false))
                .hasToString("[{price=19.99, day=2024-03-14, hash=18446744073709551615}]");
        assertThatThrownBy(() ->
                        ProtoText.parse("syntax = \"proto3\"; import \"b.proto\"; message A { B b = 1; }", Map.of()))
                .hasMessageContainingAll("A.b", "imports");
    }

    /** Leaves out the bad records. */
    private static List<Map<String, Object>> decode(Descriptor type, List<byte[]> values, boolean toColumns) {
        var decoder = new ColumnDecoder<>(
                table -> new ProtobufFormat(type, null).readerInto(table, null), values.size(), toColumns);
        for (byte[] value : values) {
            try {
                decoder.add(ByteBuffer.wrap(value));
            } catch (RuntimeException e) {
                assertThat(e).isInstanceOf(DataException.class);
            }
        }
        return decoder.rows();
    }
}
