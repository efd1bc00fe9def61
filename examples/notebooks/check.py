import sys
from pathlib import Path

import nbformat
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

TRAIN_FOR_EVER = """
Iterable<Map<String, Long>> endless = () -> LongStream.iterate(0, n -> n + 1).mapToObj(n -> Map.of("x", n % 7, "y", n % 2)).iterator();
var loader = DataLoader.from(StreamSource.of(endless)).build();
var model = own("model", () -> TableModel.create(loader.fit(FeaturePlan.predicting("y"), 100)));
models.add(model.model().getNDManager());
model.trainer().onStep(plot()).fit(loader, 1);
"""
LEFT_OPEN = """
System.out.print(Thread.getAllStackTraces().keySet().stream().filter(thread -> thread.getName().startsWith("millrace")).count()
    + " threads, " + models.stream().filter(manager -> manager.isOpen()).count() + " of " + models.size() + " models");
"""


def check_interrupts():
    with run_kernel(kernel_name="millrace") as kernel:
        def run(code, on_output=lambda message: None):
            return kernel.execute_interactive(code, timeout=120, output_hook=on_output)["content"]

        def interrupt_once_plotted(message):
            if message["msg_type"] == "update_display_data" and not interrupted:
                interrupted.append(True)
                kernel.control_channel.send(kernel.session.msg("interrupt_request", {}))

        run("var models = new ArrayList<ai.djl.ndarray.NDManager>();")
        for _ in range(3):
            interrupted = []
            run(TRAIN_FOR_EVER, interrupt_once_plotted)
            assert interrupted, "training never drew its plot"
        printed = []
        run(LEFT_OPEN, lambda message: printed.append(message["content"].get("text", "")))
        assert "".join(printed) == "0 threads, 1 of 3 models", printed


for file in sorted(Path().glob("*.ipynb")):
    notebook = nbformat.read(file, as_version=4)
    NotebookClient(notebook, timeout=180, record_timing=False).execute()
    if "--save" in sys.argv:
        nbformat.write(notebook, file)
    print("Ran", file)
check_interrupts()
print("Interrupting and rerunning left nothing behind")
