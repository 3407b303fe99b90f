<Extension>
	<LoginHandler handle="names" component="NameRule">
		<Variable name="reserved" type="text">admin</Variable>
		<Variable name="longest" type="integer">16</Variable>
	</LoginHandler>

	<ObjectFactory handle="table" component="ScoreTable"/>
	<ServerPlugin handle="scores" component="Scoreboard"/>

	<RoomPlugin handle="match" component="Match">
		<Variable name="health" type="integer">60</Variable>
	</RoomPlugin>
</Extension>
