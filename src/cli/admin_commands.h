#pragma once

namespace CLI {
class App;
}

namespace muster::cli {

// hold, release, requeue, stop, resume, snapshot and doctor.
void add_admin_commands(CLI::App& app);

}  // namespace muster::cli
