package dev.millrace.gpu.internal.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.nio.ByteBuffer;

/** Writes and reads an array as {@link NDArray#encode} does, a piece at a time, so that its size is no matter for the heap. */
public final class ArrayCodec {
    private static final String MARK = "NDAR";
    private static final int VERSION = 3;
    /** As is every platform that DJL has PyTorch for. */
    private static final int LITTLE_ENDIAN = '<';

    private static final int PIECE_BYTES = 1 << 16;
    private static final long LARGEST = Integer.MAX_VALUE - PIECE_BYTES;

    private ArrayCodec() {}

    /** Returns how many bytes {@link #write} takes. */
    static int sizeOf(NDArray array) throws IOException {
        return header(array).length + bytesOf(array);
    }

    static void write(NDArray array, DataOutputStream out) throws IOException {
        out.write(header(array));
        writeElements(array, out);
    }

    public static void writeElements(NDArray array, DataOutputStream out) throws IOException {
        Readback.read(array, array.getDataType(), elements -> {
            writeBytes(elements, out);
            return out;
        });
    }

    static void writeBytes(ByteBuffer bytes, DataOutputStream out) throws IOException {
        if (out instanceof Copy copy) {
            copy.put(bytes);
            return;
        }
        byte[] piece = new byte[Math.min(PIECE_BYTES, bytes.remaining())];
        while (bytes.hasRemaining()) {
            int length = Math.min(piece.length, bytes.remaining());
            bytes.get(piece, 0, length);
            out.write(piece, 0, length);
        }
    }

    /** Returns an array that owns its memory, on the manager's device. */
    static NDArray read(NDManager manager, DataInputStream in) throws IOException {
        if (!in.readUTF().equals(MARK) || in.readInt() != VERSION) {
            throw new StreamCorruptedException("an array was expected");
        }
        String name = in.readBoolean() ? in.readUTF() : null;
        in.readUTF(); // How sparse it was. It is stored dense.
        DataType type = DataType.valueOf(in.readUTF());
        Shape shape = Shape.decode(in);
        int order = in.read();
        int bytes = in.readInt();
        if (order != LITTLE_ENDIAN || bytes != shape.size() * type.getNumOfBytes()) {
            throw new StreamCorruptedException("an array's bytes do not fit its shape " + shape);
        }
        try (NDManager host = Managers.unlisted(manager.getEngine(), Device.cpu())) {
            NDArray onHost = host.create(shape, type);
            ByteBuffer elements = bytes == 0 ? ByteBuffer.allocate(0) : TensorMemory.of(onHost);
            byte[] piece = new byte[Math.min(PIECE_BYTES, bytes)];
            while (elements.hasRemaining()) {
                int length = Math.min(piece.length, elements.remaining());
                in.readFully(piece, 0, length);
                elements.put(piece, 0, length);
            }
            NDArray array = onHost.toDevice(manager.getDevice(), false);
            array.attach(manager);
            array.setName(name);
            return array;
        }
    }

    private static byte[] header(NDArray array) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeUTF(MARK);
        out.writeInt(VERSION);
        out.writeBoolean(array.getName() != null);
        if (array.getName() != null) {
            out.writeUTF(array.getName());
        }
        out.writeUTF(array.getSparseFormat().name());
        out.writeUTF(array.getDataType().name());
        out.write(array.getShape().getEncoded());
        out.write(LITTLE_ENDIAN);
        out.writeInt(bytesOf(array));
        return bytes.toByteArray();
    }

    private static int bytesOf(NDArray array) {
        long bytes = array.size() * array.getDataType().getNumOfBytes();
        if (bytes > LARGEST) {
            throw new IllegalArgumentException(
                    "An array of shape %s cannot be saved, since one must be under 2 GiB; split it into several parameters"
                            .formatted(array.getShape()));
        }
        return (int) bytes;
    }
}
