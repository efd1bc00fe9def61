package dev.millrace.gpu.internal.metrics;

import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32C;

/** TensorBoard's records: each an {@code Event} message, between its length and their checksums. */
public final class Events {
    private Events() {}

    private interface Fields {
        void write(CodedOutputStream out) throws IOException;
    }

    public static byte[] version() throws IOException {
        return record(event -> event.writeString(3, "brain.Event:2"));
    }

    public static byte[] scalars(long step, List<Figure> figures) throws IOException {
        return record(event -> {
            event.writeInt64(2, step);
            event.writeByteArray(5, message(summary -> {
                for (Figure figure : figures) {
                    summary.writeByteArray(1, message(value -> {
                        value.writeString(
                                1,
                                figure.name().replaceFirst("\\.", "/")
                                        + (figure.of().isEmpty() ? "" : "/" + figure.of()));
                        value.writeFloat(2, (float) figure.value());
                    }));
                }
            }));
        });
    }

    private static byte[] record(Fields fields) throws IOException {
        byte[] event = message(out -> {
            out.writeDouble(1, System.currentTimeMillis() / 1e3);
            fields.write(out);
        });
        ByteBuffer record = ByteBuffer.allocate(event.length + 16)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(event.length);
        return record.putInt(checksum(record.array(), Long.BYTES))
                .put(event)
                .putInt(checksum(event, event.length))
                .array();
    }

    private static byte[] message(Fields fields) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes, 64);
        fields.write(out);
        out.flush();
        return bytes.toByteArray();
    }

    /** Masked, as the format has it. */
    private static int checksum(byte[] bytes, int length) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, 0, length);
        return Integer.rotateRight((int) checksum.getValue(), 15) + 0xa282ead8;
    }
}
