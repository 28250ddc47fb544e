from team.host.processes import working_in

__all__ = ["working_in"]
